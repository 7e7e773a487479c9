/**
 * One boot's heap, as a real NodeMCU's would be. That collects before it gives up, so only live
 * objects count. A census finds them, but is slow. So between two, whatever Lua allocates is taken to
 * be live, and the next is due only when that could pass the peak.
 */
import { type BoardObjects, Census, IN_FLASH } from "./census.js";
import { compilePeakBytes } from "./compile-peak.js";
import { CLOSURE, OBJECT, TABLE, TYPE } from "./layout.js";
import type { LuaMachine } from "./machine.js";
import { childrenOf, forEachChild } from "./objects.js";
import { blockBytes } from "./sizes.js";

/** The peak is kept this far above each census, so that they are not too frequent. */
const STEP_BYTES = 256;
/** What making a smaller block needs for a moment is within the step. */
const LARGE_BYTES = STEP_BYTES / 2;
/** With no peak to look for, censuses begin this far from the heap's end. */
const SPARE_BYTES = 4096;
const HOLDERS_NAMED = 3;

export class Heap {
  /** Never less than the most that was in use at once. */
  peakBytes: number;
  /** What did not fit, once the heap has run out. */
  failure: string | undefined;
  private readonly board: BoardObjects;
  private readonly protosWithNames = new Set<number>();
  private readonly freeTables = new Set<number>();
  private boundBytes = 0;
  private networkBytes = 0;
  private fresh: number[] = [];
  private luaBytes: number | undefined;

  constructor(
    machine: LuaMachine,
    readonly capacityBytes: number,
    roots: Pick<BoardObjects, "globals" | "registry">,
    wantsPeak: boolean,
  ) {
    this.peakBytes = wantsPeak ? 0 : capacityBytes - SPARE_BYTES;
    const { memory, heapStart, state } = machine;
    const { protosWithNames, freeTables } = this;
    this.board = { memory, heapStart, state, ...roots, protosWithNames, freeTables };
  }

  /** Reading it changes nothing, and costs a census only if the board has run since the last. */
  get usedBytes(): number {
    this.luaBytes ??= new Census(this.board).countAll().bytes;
    return this.luaBytes + this.networkBytes;
  }

  /** All that `root` leads to, but for the board's own tables. Strings go only with its code, in LFS. */
  putInFlash(root: number): void {
    const { memory, globals, registry } = this.board;
    const inRam = [globals];
    forEachChild(memory, registry, (child) => inRam.push(child));
    const mark = (object: number, takesStrings: boolean): void => {
      if (!object || inRam.includes(object)) return;
      const [type, marks] = [memory.byte(object + OBJECT.type), memory.byte(object + OBJECT.marks)];
      if (marks & IN_FLASH || (type === TYPE.string && !takesStrings)) return;
      memory.setByte(object + OBJECT.marks, marks | IN_FLASH);
      takesStrings ||= type === TYPE.function && memory.word(object + CLOSURE.env) === globals;
      forEachChild(memory, object, (child) => mark(child, takesStrings));
    };
    mark(root, false);
  }

  allocated(block: number, bytes: number, isBoards: boolean): void {
    if (bytes === TABLE.bytes) this.freeTables[isBoards ? "delete" : "add"](block);
    if (!isBoards) return;
    if (bytes < LARGE_BYTES) return this.mayHaveGrown(blockBytes(bytes) + 8);
    this.fresh.push(block);
    this.mayHaveGrown(3 * blockBytes(bytes));
  }

  /** For growth that needs no allocation here. */
  mayHaveGrown(bytes: number): void {
    this.boundBytes += bytes;
  }

  /** The firmware takes this much more for the network, or less. */
  holdForNetwork(bytes: number): void {
    this.networkBytes += bytes;
    this.mayHaveGrown(Math.max(bytes, 0));
  }

  /** Call it when Lua's objects are whole: between instructions, or from inside a call. */
  check(): void {
    this.luaBytes = undefined;
    if (this.boundBytes > this.peakBytes && this.failure === undefined) {
      const census = new Census(this.board, this.fresh).countAll();
      const heldBytes = census.bytes + this.networkBytes;
      this.boundBytes = heldBytes + census.stackScratchBytes;
      const passingBytes = census.scratchBytes + census.stackScratchBytes;
      this.need(heldBytes + STEP_BYTES, passingBytes, "a copy being made");
    }
    if (this.fresh.length > 0) this.fresh = [];
  }

  /** `closure` is the result with its names and lines, and `kept` what the board gets. */
  compiled(closure: number, kept: number, keepsNames: boolean): void {
    const { memory } = this.board;
    const main = memory.word(closure + CLOSURE.code);
    const census = new Census(this.board).countAll();
    const bytes = compilePeakBytes(memory, main, census);
    this.need(census.bytes + this.networkBytes, bytes, `compiling ${memory.fileOf(main)}`);
    this.added(kept, keepsNames);
  }

  /** Bytecode is read straight into blocks of the right size, which the next census finds. */
  loaded(closure: number): void {
    this.added(closure, false);
  }

  private added(closure: number, keepsNames: boolean): void {
    const { memory } = this.board;
    const note = (proto: number): void => {
      if (keepsNames) this.protosWithNames.add(proto);
      else this.protosWithNames.delete(proto);
      childrenOf(memory, proto).forEach(note);
    };
    note(memory.word(closure + CLOSURE.code));
    this.mayHaveGrown(Infinity);
  }

  /** One block that is far larger than the heap. */
  refuse(bytes: number): void {
    this.failure ??= `it asked for ${format(bytes)} bytes at once, and has ${format(this.capacityBytes)}`;
    this.peakBytes = this.capacityBytes;
  }

  private need(heldBytes: number, passingBytes: number, purpose: string): void {
    const bytes = heldBytes + passingBytes;
    this.peakBytes = Math.max(this.peakBytes, Math.min(bytes, this.capacityBytes));
    if (bytes <= this.capacityBytes) return;
    const holders = new Map([
      [purpose, passingBytes],
      ["MQTT's buffers and queue", this.networkBytes],
    ]);
    new Census(this.board, [], holders).countAll();
    const most = [...holders]
      .sort(([, one], [, other]) => other - one)
      .slice(0, HOLDERS_NAMED)
      .map(([holder, heldBytes]) => `${holder} (${format(heldBytes)})`);
    this.failure ??= `it needs ${format(bytes)} bytes, and has ${format(this.capacityBytes)}. The most is in ${most.join(", ")}`;
  }
}

const format = (bytes: number): string => bytes.toLocaleString("en-US");
