/** A member's state, as it comes in pieces. */
import { values } from "../../../firmware/core/values/host.js";
import { parseJson } from "../json.js";
import type { Reader } from "./replica-reader.js";

export class Upload {
  text = "";
  readonly position: number;
  private readonly digest: number;

  constructor(
    readonly reader: Reader,
    private readonly lengthMax: number,
    private grewAtMs: number,
  ) {
    this.position = reader.report.position;
    this.digest = reader.report.digest;
  }

  /** A member that is deaf, or has no room for a piece, goes on reporting. So only pieces count. */
  isStalled(nowMs: number): boolean {
    return nowMs - this.grewAtMs > this.reader.leaseMs;
  }

  /** Takes in the reader's latest report. It has failed if it can no longer give the state that it began. */
  advance(nowMs: number): "going" | "whole" | "failed" {
    const { position, digest, offset, piece } = this.reader.report;
    if (position !== this.position || digest !== this.digest) return "failed";
    if (offset !== this.text.length) return "going";
    this.text += piece;
    if (piece !== "") this.grewAtMs = nowMs;
    if (values.digest(this.text) === digest && parseJson(this.text) !== undefined) return "whole";
    return this.text.length > this.lengthMax || (piece === "" && offset > 0) ? "failed" : "going";
  }
}
