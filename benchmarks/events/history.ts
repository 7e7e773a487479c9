/** A made-up history of events, with the message graph that its stamps describe. */
import type { Stamp, Vector } from "../../firmware/core/order-api.js";
import { Random } from "../../sim/physics/random.js";

export interface Happening {
  stamp: Stamp;
  /** The report of wire format 1. */
  payload: string;
  /** The indexes of the node's previous event and of the send, where there are such. */
  causes: number[];
}

export interface HistoryOptions {
  nodes: string[];
  count: number;
  seed?: number;
  rebootChance?: number;
  /** A vector with more ids loses some. */
  idsMax?: number;
}

const START_MS = Date.UTC(2030, 0, 1);
const GAP_MS = 100;
const BOUND_MS = 3;
const REBOOT_SKIP = 1000;

export function* makeHistory(options: HistoryOptions): Generator<Happening> {
  const random = Random.fromSeed(options.seed ?? 1);
  const boards = options.nodes.map((node) => ({
    node,
    lamport: 0,
    boot: 0,
    known: { [node]: 0 } as Vector,
    previous: [] as number[],
    inbox: [] as { index: number; stamp: Stamp }[],
  }));
  const anyBoard = (): (typeof boards)[number] => boards[Math.floor(random.next() * boards.length)];

  for (let index = 0; index < options.count; index++) {
    const board = anyBoard();
    const { node } = board;
    if (random.next() < (options.rebootChance ?? 0)) {
      board.lamport += REBOOT_SKIP;
      board.boot = board.lamport;
      board.known = { [node]: board.lamport };
    }
    const heard = random.next() < 0.8 ? board.inbox.shift() : undefined;
    for (const [name, count] of Object.entries(heard?.stamp.vector ?? {})) {
      board.known[name] = Math.max(board.known[name] ?? 0, count);
    }
    const evictable = Object.keys(board.known).filter(
      (id) => id !== node && id !== heard?.stamp.node,
    );
    const excess = Object.keys(board.known).length - (options.idsMax ?? Infinity);
    for (const id of evictable.slice(0, Math.max(excess, 0))) delete board.known[id];
    board.known[node] += 1;
    board.lamport = Math.max(board.lamport, heard?.stamp.lamport ?? 0) + 1;
    const timeMs = START_MS + index * GAP_MS;
    const stamp: Stamp = {
      ...{ node, lamport: board.lamport, vector: { ...board.known } },
      ...{ hybrid: [1, timeMs - BOUND_MS, 0], era: 1 },
      ...{ earliest: timeMs - BOUND_MS, latest: timeMs + BOUND_MS },
    };
    const isSend = heard === undefined && random.next() < 0.7;
    if (isSend) anyBoard().inbox.push({ index, stamp });
    const link = heard ? [heard.stamp.node, heard.stamp.lamport] : Number(isSend);
    const causes = heard ? [...board.previous, heard.index] : board.previous;
    yield { stamp, payload: JSON.stringify([1, stamp, `e${index}`, link, board.boot]), causes };
    board.previous = [index];
  }
}
