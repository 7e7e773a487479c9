import type { Audit } from "./audit.js";
import type { NodeRow } from "./node-row.js";
import { Blame } from "./blame.js";
import { type BoardDiagnosisKind, type Diagnosis, type DiagnosisKind, WORDS } from "./diagnosis.js";
import { LinkWatch } from "./link-watch.js";
import { REBOOTS_FOR_LOOP } from "./reboots.js";

const NAMED_IDS_MAX = 5;

/** Keeps each row's `diagnoses`, and the fleet's list of them, at a fixed cost per request. */
export class Diagnoses {
  readonly #boards = new Map<string, { row: NodeRow; link: LinkWatch }>();
  readonly #blame = new Blame((id) => this.review(id));
  /** Worst first. */
  readonly #idsByKind = new Map<BoardDiagnosisKind, Set<string>>([
    ["shared-id", new Set()],
    ["boot-loop", new Set()],
    ["throwing", new Set()],
    ["wrong-bound", new Set()],
    ["oscillator", new Set()],
    ["rebooted", new Set()],
    ["power-save", new Set()],
    ["congested", new Set()],
  ]);
  readonly #onChange: (row: NodeRow) => void;
  readonly #isThrowing: (row: NodeRow) => boolean;

  constructor(onChange: (row: NodeRow) => void, isThrowing: (row: NodeRow) => boolean) {
    this.#isThrowing = isThrowing;
    this.#onChange = onChange;
  }

  /** `row` has already taken the request. */
  record(row: NodeRow, audit: Audit, monotonicMs: number, onlineCount: number): void {
    const { id } = row;
    const board = this.#boards.get(id) ?? { row, link: new LinkWatch() };
    this.#boards.set(id, board);
    if (audit.sample !== undefined) board.link.add(audit.sample);
    if (row.status === "fault") this.#blame.record(id, "oscillator", monotonicMs, onlineCount);
    if (audit.failures > 0) this.#blame.record(id, "wrong-bound", monotonicMs, onlineCount);
    this.review(id);
  }

  review(id: string): void {
    const board = this.#boards.get(id);
    if (board === undefined) return;
    const { row, link } = board;
    const kinds: BoardDiagnosisKind[] = [];
    if (row.clash) kinds.push("shared-id");
    if (row.reboots >= REBOOTS_FOR_LOOP) kinds.push("boot-loop");
    if (this.#isThrowing(row)) kinds.push("throwing");
    if (this.#blame.isBlamedFor(id, "wrong-bound")) kinds.push("wrong-bound");
    if (this.#blame.isBlamedFor(id, "oscillator")) kinds.push("oscillator");
    if (row.reboots > 0 && row.reboots < REBOOTS_FOR_LOOP) kinds.push("rebooted");
    // Two boards' samples describe neither's link.
    if (link.verdict !== undefined && !row.clash) kinds.push(link.verdict);
    const { diagnoses } = row;
    if (kinds.length === diagnoses.length && kinds.every((kind, at) => kind === diagnoses[at]))
      return;

    for (const [kind, ids] of this.#idsByKind) ids[kinds.includes(kind) ? "add" : "delete"](id);
    row.diagnoses = kinds;
    this.#onChange(row);
  }

  sweep(monotonicMs: number, onlineCount: number): void {
    this.#blame.sweep(monotonicMs, onlineCount);
  }

  forget(id: string): void {
    this.#boards.delete(id);
    this.#blame.forget(id);
    for (const ids of this.#idsByKind.values()) ids.delete(id);
  }

  /** Worst first. A host that does not say whether it is synchronised is not accused. */
  list(hostSynchronised: boolean | null): Diagnosis[] {
    const found = [["host-slewed", this.#blame.excusedMsById] as const, ...this.#idsByKind]
      .filter(([, ids]) => ids.size > 0)
      .map(([kind, ids]) => describe(kind, ids.size, ids.keys()));
    if (hostSynchronised === false) found.push(describe("host-unsynchronised", 0, []));
    return found;
  }
}

function describe(kind: DiagnosisKind, boardCount: number, allIds: Iterable<string>): Diagnosis {
  const ids: string[] = [];
  for (const id of allIds) if (ids.push(id) === NAMED_IDS_MAX) break;
  return { kind, ...WORDS[kind], boardCount, ids };
}
