/** What happened to each lock, replica or group: exact totals, and episodes within a budget. */
import type { RunResult, Violation } from "../result.js";
import { Anchors, type Stretch } from "./anchors.js";
import type { Excerpt } from "./page-data.js";
import type { PartContext } from "./part.js";

export interface Episode {
  kind: string;
  /** Absent for the group's log. */
  board?: string;
  fromMs: number;
  /** Absent for an instant. */
  toMs?: number;
  text?: string;
  /** The run ended first. */
  isOpen?: boolean;
  /** How many shorter ones of its kind, board and slot were left out. */
  others?: number;
}

export interface Topic<Totals, Item extends Episode> {
  /** The group, or the mutex. */
  group: string;
  name: string;
  boards: string[];
  /** Of every event. */
  totals: Totals;
  breaches: Violation[];
  /** By their starts. */
  episodes: Item[];
}

export interface Topics<Totals, Item extends Episode> extends Excerpt<Topic<Totals, Item>> {
  /** Set if episodes were left out, which none was in the `whole` stretches. */
  thinning?: { slotMs: number; whole: Stretch[] };
}

interface Kept<Item> {
  topic: number;
  episode: Item;
  bytes: number;
}

/** Longer than the wait that breaks `progress`. */
const NEAR_MS_MAX = 120_000;
const NEAR_SHARE_MAX = 0.7;
const SLOT_MS_MIN = 125;
/** For all but their episodes. */
const FILE_TOPIC_BYTES_MAX = 40_000;
const BREACHES_MAX = 3;
const TEXT_LENGTH_MAX = 160;

export function clip(text: string, lengthMax = TEXT_LENGTH_MAX): string {
  return text.length > lengthMax ? `${text.slice(0, lengthMax)}…` : text;
}

/** To the microsecond, which keeps the file short. */
export function rounded(timeMs: number): number {
  return Math.round(timeMs * 1000) / 1000;
}

export class Chronicle<Totals, Item extends Episode = Episode> {
  private readonly topics: Topic<Totals, Item>[] = [];
  private readonly places = new Map<unknown, number>();
  private readonly anchors: Anchors;
  private readonly bytesMax: number;
  private near: Kept<Item>[] = [];
  /** The longest episode of each topic, board, kind and slot. */
  private far = new Map<unknown, Kept<Item>>();
  private nearBytes = 0;
  private farBytes = 0;
  private nearMs = NEAR_MS_MAX;
  private slotMs = 0;

  constructor(
    private readonly context: PartContext,
    fileBytesMax: number,
    private readonly emptyTotals: Totals,
  ) {
    this.bytesMax = fileBytesMax * context.share;
    this.anchors = new Anchors(context);
  }

  /** `key` tells it from the others, and `board` takes part in it. */
  topic(key: string, group: string, name: string, board: string): Topic<Totals, Item> {
    if (!this.places.has(key)) {
      const totals = { ...this.emptyTotals };
      const topic = { group, name, boards: [], totals, breaches: [], episodes: [] };
      this.places.set(key, this.topics.length).set(topic, this.topics.length);
      this.topics.push(topic);
    }
    const topic = this.topics[this.places.get(key) as number];
    if (!topic.boards.includes(board)) topic.boards.push(board);
    return topic;
  }

  add(topic: Topic<Totals, Item>, given: Item): void {
    const { fromMs, toMs, isOpen } = given;
    const times = { fromMs: rounded(fromMs), toMs: toMs && rounded(toMs) };
    const episode = { ...given, ...times, isOpen: isOpen || undefined };
    const bytes = Buffer.byteLength(JSON.stringify(episode)) + ',"others":999'.length;
    this.keep({ topic: this.places.get(topic) as number, episode, bytes });
    while (this.nearBytes > NEAR_SHARE_MAX * this.bytesMax) {
      this.nearMs = this.nearMs < 1 ? 0 : this.nearMs / 2;
      this.sift();
    }
    while (this.isFull() && !this.isCoarsest()) {
      this.slotMs = Math.max(2 * this.slotMs, SLOT_MS_MIN);
      this.sift();
    }
    // Too many take part for even one episode each. Those open at the end come last, and so stay.
    for (const [key, oldest] of this.far) {
      if (!this.isFull()) break;
      this.far.delete(key);
      this.farBytes -= oldest.bytes;
    }
  }

  /** Topics come worst first. `isAbout` is asked of the violations on a topic's boards. */
  finish(
    { violations }: RunResult,
    isAbout: (violation: Violation, topic: Topic<Totals, Item>) => boolean,
  ): Topics<Totals, Item> | undefined {
    const { topics, slotMs, nearMs } = this;
    if (topics.length === 0) return undefined;
    for (const { topic, episode } of [...this.near, ...this.far.values()]) {
      topics[topic].episodes.push(episode);
    }
    for (const topic of topics) {
      topic.episodes.sort((a, b) => a.fromMs - b.fromMs);
      topic.breaches = violations
        .filter((each) => topic.boards.includes(each.node) && isAbout(each, topic))
        .slice(0, BREACHES_MAX)
        .map((breach) => ({ ...breach, message: clip(breach.message) }));
    }
    const { failures, share, world } = this.context;
    const rank = ({ breaches, boards }: Topic<Totals, Item>): number =>
      breaches[0]?.atS ??
      world.scenario.durationMs +
        Number(!failures.some(({ nodes }) => nodes.some((id) => boards.includes(id))));
    let bytesLeft = FILE_TOPIC_BYTES_MAX * share;
    const items = topics
      .map((topic) => ({ topic, place: rank(topic) }))
      .sort((a, b) => a.place - b.place)
      .map(({ topic }) => topic)
      .filter((topic, index) => {
        bytesLeft -= JSON.stringify({ ...topic, episodes: [] }).length;
        return bytesLeft >= 0 || index === 0;
      });
    const thinning = slotMs > 0 ? { slotMs, whole: this.anchors.within(nearMs) } : undefined;
    return { items, total: topics.length, thinning };
  }

  private isFull(): boolean {
    return this.nearBytes + this.farBytes > this.bytesMax;
  }

  private isCoarsest(): boolean {
    return this.slotMs > this.context.world.scenario.durationMs;
  }

  private sift(): void {
    const all = [...this.near, ...this.far.values()];
    [this.near, this.far, this.nearBytes, this.farBytes] = [[], new Map(), 0, 0];
    for (const kept of all) this.keep(kept);
  }

  private keep(kept: Kept<Item>): void {
    const { nearMs, slotMs } = this;
    const { kind, board, isOpen, fromMs, toMs = fromMs } = kept.episode;
    if (this.anchors.distance(fromMs, toMs) < nearMs) {
      this.near.push(kept);
      this.nearBytes += kept.bytes;
      return;
    }
    const slot = Math.floor(toMs / slotMs);
    const key = slotMs > 0 ? `${kept.topic} ${board} ${kind} ${isOpen} ${slot}` : kept;
    const rival = this.far.get(key);
    const winner = rival && outlasts(rival.episode, kept.episode) ? rival : kept;
    if (rival) winner.episode.others = (rival.episode.others ?? 0) + (kept.episode.others ?? 0) + 1;
    this.far.set(key, winner);
    this.farBytes += winner.bytes - (rival?.bytes ?? 0);
  }
}

function lengthMsOf({ fromMs, toMs = fromMs }: Episode): number {
  return toMs - fromMs;
}

function outlasts(a: Episode, b: Episode): boolean {
  return (lengthMsOf(a) - lengthMsOf(b) || a.fromMs - b.fromMs) > 0;
}

/** Whether a check's message is about the lock or the replica of this name. */
export function mentions(message: string, name: string): boolean {
  return (
    /^(?:held\(\) of |the (?:token|reducer) of |(?:a|the) [^[]*? for )?([\w-]+)/.exec(
      message,
    )?.[1] === name
  );
}
