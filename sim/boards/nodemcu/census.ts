/**
 * Walks a board's live objects, and adds up what they would take on a real NodeMCU.
 *
 * The emulator shares the board's Lua. What it had before the boot stands for the firmware, and is
 * marked as flash, like the code in LFS. What it makes later, such as a probe's wrapper, is free but
 * is looked through, since it may be all that holds one of the board's functions. A function is the
 * board's if it has the board's globals.
 */
import {
  CLOSURE,
  FRAME,
  LOCAL,
  type LuaMemory,
  OBJECT,
  PROTO,
  STRING,
  TABLE,
  THREAD,
  TYPE,
  UPVALUE,
  VALUE,
} from "./layout.js";
import {
  blocksOf,
  forEachChild,
  forEachEntry,
  isString,
  localsOf,
  namesOf,
  weakModeOf,
} from "./objects.js";
import { blockBytes, BYTES, doubledTo } from "./sizes.js";

/** Stock Lua leaves this bit of an object's marks alone. */
export const IN_FLASH = 0x80;
/** A thread's first stack and frames, and the room that a call into C needs. */
const SLOTS_FIRST = 45;
const FRAMES_FIRST = 8;
const C_SLOTS = 25;
/** About what a handler of driftlock's needs. One may follow any other before its garbage has gone. */
const HANDLER_SLOTS = 120;
/** What Lua has at the prompt, which the free heap already allows for. */
const PROMPT_STRINGS = 45;
const PROMPT_BYTES = 1016;
/** The buffer in which strings are joined, and a timer that waits to be finalized. */
const LEFTOVER_BYTES = 192;

export interface BoardObjects {
  memory: LuaMemory;
  /** Below it is the node that all tables without one share. */
  heapStart: number;
  state: number;
  globals: number;
  /** What the firmware holds for the board, in a table of tables by what they hold. */
  registry: number;
  /** Those compiled at `node.stripdebug(1)`. */
  protosWithNames: ReadonlySet<number>;
  /** Made in one of the simulator's own calls, such as the record of a probe's listener. */
  freeTables: ReadonlySet<number>;
}

/** No two objects start within 16 bytes. */
const MARK_SHIFT = 4;
/** By address, the mark that a census last left there. Sets made a census twice as slow. */
let marks = new Float64Array(0);
let lastMark = 0;

/** Each takes over the marks, so finish with one before making the next. */
export class Census {
  bytes = LEFTOVER_BYTES - PROMPT_BYTES;
  /** The most that making one of the `fresh` blocks needed for a moment, beside the block. */
  scratchBytes = 0;
  /** The same for a stack, which may double at any call. */
  stackScratchBytes = 0;
  private stringCount = PROMPT_STRINGS;
  private stringSlots = 0;
  private readonly seenMark = ++lastMark;
  private readonly memory: LuaMemory;
  private readonly waiting: number[] = [];
  private readonly waitingHolders: string[] = [];
  private holder = "";

  /** With `bytesByHolder`, it also takes the time to say what holds each object. */
  constructor(
    private readonly board: BoardObjects,
    private readonly fresh: readonly number[] = [],
    private readonly bytesByHolder?: Map<string, number>,
  ) {
    this.memory = board.memory;
    const markCount = this.memory.byteCount >>> MARK_SHIFT;
    if (marks.length < markCount) marks = new Float64Array(markCount);
  }

  /** Everything that the board can reach. */
  countAll(): this {
    const { board, memory, waiting } = this;
    const free: number[] = [];
    const roots: [number, string][] = [[board.globals, "globals"]];
    forEachEntry(memory, board.registry, (key, value) => {
      roots.push([memory.object(value), this.bytesByHolder ? String(memory.value(key)) : ""]);
    });
    roots.push([board.state, "the stack"]);
    for (const [root, holder] of roots) {
      this.reach(root, holder);
      this.drain(free);
    }
    // A mark of its own, so that an object which both sides hold is counted.
    const lookedThroughMark = ++lastMark;
    const lookThrough = (child: number): void => {
      if (!this.isUnseen(child)) return;
      const type = memory.byte(child + OBJECT.type);
      if (type === TYPE.function && this.isBoards(child)) return this.reach(child);
      if (type === TYPE.string || type === TYPE.proto) return;
      if (marks[child >>> MARK_SHIFT] !== lookedThroughMark) free.push(child);
      marks[child >>> MARK_SHIFT] = lookedThroughMark;
    };
    for (let object = free.pop(); object; object = free.pop()) {
      forEachChild(memory, object, lookThrough);
      if (waiting.length > 0) this.drain(free);
    }
    this.holder = "Lua's table of strings";
    // It halves only once it is three quarters empty.
    this.stringSlots = doubledTo(2 * this.stringCount);
    this.add(BYTES.pointer * this.stringSlots);
    return this;
  }

  /** What a string would add, unless it is counted already. */
  newStringBytes(string: number): number {
    if (!this.isUnseen(string)) return 0;
    marks[string >>> MARK_SHIFT] = this.seenMark;
    const newSlots = ++this.stringCount > this.stringSlots ? this.stringSlots : 0;
    this.stringSlots += newSlots;
    const textBytes = this.memory.word(string + STRING.length);
    return blockBytes(BYTES.string + textBytes) + BYTES.pointer * newSlots;
  }

  private isInFlash(object: number): boolean {
    return (this.memory.byte(object + OBJECT.marks) & IN_FLASH) !== 0;
  }

  private isUnseen(object: number): boolean {
    return (
      object !== 0 && !this.isInFlash(object) && marks[object >>> MARK_SHIFT] !== this.seenMark
    );
  }

  private isBoards(closure: number): boolean {
    return this.memory.word(closure + CLOSURE.env) === this.board.globals;
  }

  private reach(object: number, holder = this.holder): void {
    if (!this.isUnseen(object)) return;
    marks[object >>> MARK_SHIFT] = this.seenMark;
    this.waiting.push(object);
    if (this.bytesByHolder) this.waitingHolders.push(holder);
  }

  private add(rawBytes: number): void {
    const bytes = blockBytes(rawBytes);
    this.bytes += bytes;
    this.bytesByHolder?.set(this.holder, (this.bytesByHolder.get(this.holder) ?? 0) + bytes);
  }

  private drain(free: number[]): void {
    const { memory } = this;
    for (let object = this.waiting.pop(); object; object = this.waiting.pop()) {
      if (this.bytesByHolder) this.holder = this.waitingHolders.pop() ?? "";
      const type = memory.byte(object + OBJECT.type);
      if (type === TYPE.string) this.countString(object);
      else if (type === TYPE.table && this.board.freeTables.has(object)) free.push(object);
      else if (type === TYPE.table) this.countTable(object);
      else if (type === TYPE.proto) this.countProto(object);
      else if (type === TYPE.thread) this.countThread(object);
      else if (type === TYPE.upvalue) this.countUpvalue(object);
      else if (memory.byte(object + CLOSURE.isC)) this.countCClosure(object);
      else if (this.isBoards(object)) this.countClosure(object);
      else free.push(object);
    }
  }

  private countString(string: number): void {
    const bytes = BYTES.string + this.memory.word(string + STRING.length);
    this.stringCount++;
    this.add(bytes);
    // Its pieces, and the buffer in which they were joined.
    if (this.fresh.includes(string)) this.scratchBytes = Math.max(this.scratchBytes, 2 * bytes);
  }

  private countTable(table: number): void {
    const { memory } = this;
    const nodes = memory.word(table + TABLE.nodes);
    const nodeCount = nodes < this.board.heapStart ? 0 : 1 << memory.byte(table + TABLE.nodesLog2);
    this.add(BYTES.table);
    this.addVector(nodes, nodeCount * BYTES.node);
    this.addVector(
      memory.word(table + TABLE.array),
      memory.word(table + TABLE.arrayLength) * BYTES.value,
    );
    const metatable = memory.word(table + TABLE.metatable);
    const mode = metatable && !this.isInFlash(metatable) ? weakModeOf(memory, metatable) : "";
    const [holdsKeys, holdsValues] = [!mode.includes("k"), !mode.includes("v")];
    const isNamed = this.bytesByHolder && table === this.board.globals;
    this.reach(metatable);
    forEachEntry(memory, table, (key, value) => {
      const holder = isNamed && key ? `the global ${memory.value(key)}` : this.holder;
      if (key && (holdsKeys || isString(memory, key))) this.reach(memory.object(key));
      if (holdsValues || isString(memory, value)) this.reach(memory.object(value), holder);
    });
  }

  /** One that has just doubled was copied from its old block. */
  private addVector(block: number, bytes: number): void {
    this.add(bytes);
    if (this.fresh.includes(block)) this.scratchBytes = Math.max(this.scratchBytes, bytes / 2);
  }

  private countUpvalue(upvalue: number): void {
    this.add(BYTES.upvalue);
    this.reach(this.memory.object(this.memory.word(upvalue + UPVALUE.value)));
  }

  private countCClosure(closure: number): void {
    this.add(BYTES.closure + BYTES.value * this.memory.byte(closure + CLOSURE.upvalueCount));
    forEachChild(this.memory, closure, (child) => this.reach(child));
  }

  private countClosure(closure: number): void {
    const { memory } = this;
    const proto = memory.word(closure + CLOSURE.code);
    const count = memory.byte(closure + CLOSURE.upvalueCount);
    const names = memory.word(proto + PROTO.upvalueNames);
    const hasNames = this.bytesByHolder && memory.word(proto + PROTO.upvalueNameCount) > 0;
    this.add(BYTES.closure + BYTES.pointer * count);
    this.reach(proto);
    for (let index = 0; index < count; index++) {
      const holder = this.holderIn(proto, hasNames ? memory.word(names + 4 * index) : 0);
      this.reach(memory.word(closure + CLOSURE.upvalues + 4 * index), holder);
    }
  }

  private holderIn(proto: number, name: number): string {
    if (!this.bytesByHolder) return "";
    const file = this.memory.fileOf(proto);
    return name ? `the local ${this.memory.text(name)} of ${file}` : `the data of ${file}`;
  }

  private countProto(proto: number): void {
    const { memory } = this;
    if (this.bytesByHolder) this.holder = `the code of ${memory.fileOf(proto)}`;
    const hasNames = this.board.protosWithNames.has(proto);
    for (const bytes of blocksOf(memory, proto, hasNames)) this.add(bytes);
    forEachChild(memory, proto, (child) => this.reach(child));
    if (hasNames) for (const name of namesOf(memory, proto)) this.reach(name);
  }

  /** The emulator's frames are left out, with what is in them. */
  private countThread(thread: number): void {
    const { memory } = this;
    const last = memory.word(thread + THREAD.frame);
    let [slots, frames, isBoards] = [C_SLOTS, 2, thread !== this.board.state];
    for (let frame = memory.word(thread + THREAD.frames); frame <= last; frame += FRAME.bytes) {
      const closure = memory.closureOf(frame);
      if (closure) isBoards = this.isBoards(closure);
      if (!isBoards) continue;
      const from = memory.word(frame + FRAME.function);
      const to = frame < last ? frame + FRAME.bytes + FRAME.function : thread + THREAD.top;
      const end = memory.word(to);
      frames++;
      slots += (end - from) / VALUE.bytes;
      const names = closure && this.bytesByHolder ? this.localsIn(thread, frame, closure) : [];
      const base = memory.word(frame + FRAME.base);
      const holder = closure ? this.holderIn(memory.word(closure + CLOSURE.code), 0) : this.holder;
      for (let at = from; at < end; at += VALUE.bytes) {
        this.reach(memory.object(at), names[(at - base) / VALUE.bytes] ?? holder);
      }
    }
    if (thread === this.board.state) {
      // The collector halves it too, so it has any size, and may just have doubled.
      const stackBytes = 2 * BYTES.value * Math.max(slots, SLOTS_FIRST);
      this.add(stackBytes);
      this.add(BYTES.frame * doubledTo(frames, 2 * FRAMES_FIRST));
      this.stackScratchBytes = 3 * BYTES.value * Math.max(slots, HANDLER_SLOTS) - stackBytes;
    } else {
      this.add(BYTES.thread);
      this.add(BYTES.value * doubledTo(slots, SLOTS_FIRST));
      this.add(BYTES.frame * doubledTo(frames, FRAMES_FIRST));
    }
  }

  private localsIn(thread: number, frame: number, closure: number): string[] {
    const { memory } = this;
    const proto = memory.word(closure + CLOSURE.code);
    const pc = memory.pcOf(thread, frame, proto);
    return localsOf(memory, proto)
      .filter((at) => memory.word(at + LOCAL.fromPc) <= pc && pc < memory.word(at + LOCAL.toPc))
      .map((at) => this.holderIn(proto, memory.word(at)));
  }
}
