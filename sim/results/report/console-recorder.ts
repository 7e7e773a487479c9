/** What the boards printed and published: all of it near a failure, and a sample elsewhere. */
import { Log } from "../log.js";
import type { LogRecord } from "../result.js";
import { MESSAGE_LENGTH_MAX } from "./limits.js";
import type { PartContext, PartRecorder } from "./part.js";
import { Anchors, type Stretch } from "./anchors.js";
import { Shortlist } from "./shortlist.js";

/** For the whole file. */
const NEAR_BYTES_MAX = 700_000;
const TROUBLE_BYTES_MAX = 150_000;
const SAMPLE_BYTES_MAX = 250_000;
/** A line's time, kind and punctuation. */
const LINE_BYTES = 32;
const PATTERNS_PER_NODE_MAX = 50;
const PATTERN_LENGTH = 40;

export type LineKind = "print" | "warning" | "publish" | "lost";
export type Line = [atMs: number, node: string, kind: LineKind, text: string];

export interface ReportConsole {
  /** In order of time. */
  lines: Line[];
  /** Of the whole run. */
  totals: Record<LineKind, number>;
  complete: Stretch[];
}

interface Numbered {
  serial: number;
  line: Line;
}

export class ConsoleRecorder extends Log implements PartRecorder<ReportConsole> {
  private readonly anchors: Anchors;
  private readonly near: Shortlist<Numbered>;
  private readonly troubles: Shortlist<Numbered>;
  private readonly sample: Shortlist<Numbered>;
  private readonly totals = { print: 0, warning: 0, publish: 0, lost: 0 };
  private readonly patternCounts = new Map<string, Map<string, number>>();
  private serial = 0;

  constructor(private readonly context: PartContext) {
    super(context.world, (record) => this.take(record));
    this.anchors = new Anchors(context);
    this.near = new Shortlist(NEAR_BYTES_MAX * context.share);
    this.troubles = new Shortlist(TROUBLE_BYTES_MAX * context.share);
    this.sample = new Shortlist(SAMPLE_BYTES_MAX * context.share);
  }

  /** Pins have their own recorder. */
  override pinChanged(): void {}

  finish(): ReportConsole | undefined {
    if (this.serial === 0) return undefined;
    const kept = new Set([this.near, this.troubles, this.sample].flatMap((list) => list.finish()));
    return {
      lines: [...kept].sort((a, b) => a.serial - b.serial).map(({ line }) => line),
      totals: this.totals,
      complete: this.anchors.within(kept.size === this.serial ? Infinity : this.near.cutoff),
    };
  }

  private take(record: LogRecord): void {
    if ("pin" in record) return;
    const { startMs, durationMs } = this.context.world.scenario;
    const atMs = Math.round((record.atMs - startMs) * 1000) / 1000;
    const [kind, whole]: [LineKind, string] =
      "text" in record
        ? [record.firmware ? "warning" : "print", record.text]
        : [record.lost ? "lost" : "publish", `${record.topic} ${record.payload}`];
    const text =
      whole.length > MESSAGE_LENGTH_MAX ? `${whole.slice(0, MESSAGE_LENGTH_MAX)}…` : whole;
    const entry: Numbered = { serial: this.serial++, line: [atMs, record.node, kind, text] };
    const bytes = LINE_BYTES + record.node.length + bytesInPage(text);
    this.totals[kind]++;
    this.near.add(entry, this.anchors.distance(atMs), bytes);

    const earlier = this.countAlike(record.node, kind, text);
    const tieBreak = atMs / durationMs / 2;
    if (kind === "warning" || kind === "lost") this.troubles.add(entry, earlier + tieBreak, bytes);
    // The first ranks lowest. After it, every 8th ranks below every 4th, and so on.
    this.sample.add(entry, (earlier === 0 ? 0 : Math.clz32(earlier & -earlier)) + tieBreak, bytes);
  }

  /** Lines that differ only in their figures are thinned together, so a rare line survives. */
  private countAlike(node: string, kind: LineKind, text: string): number {
    const counts = this.patternCounts.get(node) ?? new Map<string, number>();
    const own = kind + text.slice(0, 2 * PATTERN_LENGTH).replace(/[-\d.]+/g, "");
    const pattern = own.slice(0, PATTERN_LENGTH);
    const key = counts.has(pattern) || counts.size < PATTERNS_PER_NODE_MAX ? pattern : kind;
    const earlier = counts.get(key) ?? 0;
    this.patternCounts.set(node, counts.set(key, earlier + 1));
    return earlier;
  }
}

/** With the escapes of JSON and of the page. */
function bytesInPage(text: string): number {
  return Buffer.byteLength(JSON.stringify(text).replaceAll("<", "\\u003c"));
}
