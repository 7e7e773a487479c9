/** Each board's memory in use and its time in handlers, in slots. */
import { InterpretedBoard } from "../../boards/interpreter/interpreted-board.js";
import { HEAP_BYTES } from "../../boards/nodemcu/sizes.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Excerpt } from "./page-data.js";
import type { PartContext, PartRecorder } from "./part.js";
import { fitting } from "./anchors.js";
import { raise, type Series } from "./series.js";

/** For the whole file. */
const BYTES_MAX = 550_000;
const SLOTS_MAX = 30_000;
/** The first boards that failed get the most slots, however many others there are. */
const CLOSE_UPS_MAX = 12;
const BOARD_SLOTS_MAX = 1000;
const BOARD_SLOTS_MIN = 4;

export interface BoardLoad {
  node: string;
  unit: "variables" | "bytes";
  /** Null when it has no end. */
  pool: number | null;
  /** The real interpreter tells only the most that it has needed so far. */
  isPeakSoFar: boolean;
  /** Between handlers, once in each slot. A board that runs out shows the whole pool. */
  memory: Series;
  /** Of each slot's busiest second. */
  busyPercent: Series;
}

export class LoadRecorder implements PartRecorder<Excerpt<BoardLoad>> {
  private readonly boards: BoardLoad[];
  private readonly busyMs: number[];

  constructor(private readonly context: PartContext) {
    const { world, failures, share } = context;
    const { durationMs } = world.scenario;
    const failed = [...new Set(failures.flatMap(({ nodes }) => nodes))];
    const closeUps = new Set(failed.slice(0, Math.ceil(CLOSE_UPS_MAX * share)));
    const evenSlots = Math.max((SLOTS_MAX * share) / world.nodes.length, BOARD_SLOTS_MIN);
    this.busyMs = world.nodes.map(() => 0);
    this.boards = world.nodes.map(({ id, board, spec }) => {
      const slots = closeUps.has(id) ? BOARD_SLOTS_MAX : Math.min(evenSlots, BOARD_SLOTS_MAX);
      const slotMs = Math.ceil(durationMs / slots);
      const pool = "heapBytes" in board ? HEAP_BYTES : spec.profile.variables;
      return {
        node: id,
        unit: "heapBytes" in board ? "bytes" : "variables",
        pool: Number.isFinite(pool) ? pool : null,
        isPeakSoFar: board instanceof InterpretedBoard,
        memory: { slotMs, values: [] },
        busyPercent: { slotMs: Math.ceil(slotMs / 1000) * 1000, values: [] },
      };
    });
  }

  handlerEnded(node: VirtualNode): void {
    this.readMemory(node, node.localMs());
  }

  second(node: VirtualNode, atMs: number): void {
    const { index, board, load } = node;
    this.readMemory(node, atMs - 1);
    const busyMs = load.busyMsAt(atMs);
    const percent = Math.min(Number(((busyMs - this.busyMs[index]) / 10).toPrecision(3)), 100);
    this.busyMs[index] = busyMs;
    const rounded = Math.round(percent * 100) / 100;
    raise(this.boards[index].busyPercent, atMs - 1, board.isOn || percent > 0 ? rounded : null);
  }

  outOfMemory(node: VirtualNode): void {
    const { memory, pool } = this.boards[node.index];
    raise(memory, node.localMs(), pool);
  }

  stopped(node: VirtualNode): void {
    const { memory } = this.boards[node.index];
    raise(memory, node.localMs() + memory.slotMs, null);
  }

  finish(): Excerpt<BoardLoad> {
    const { boards, context } = this;
    return { items: fitting(boards, context, BYTES_MAX * context.share), total: boards.length };
  }

  /** Counting variables is slow, so a slot that has its figure is left alone. */
  private readMemory({ index, board }: VirtualNode, atMs: number): void {
    const { memory } = this.boards[index];
    if (!board.isOn || typeof memory.values[Math.floor(atMs / memory.slotMs)] === "number") return;
    if ("heapBytes" in board) raise(memory, atMs, board.heapBytes);
    else if (board instanceof InterpretedBoard) raise(memory, atMs, board.variablesPeak);
    else raise(memory, atMs, board.variablesInUse());
  }
}
