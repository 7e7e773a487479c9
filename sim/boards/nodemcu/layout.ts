/** Where stock Lua 5.1 keeps things with 32-bit pointers: byte offsets, from lobject.h and lstate.h. */

export const TYPE = {
  nil: 0,
  boolean: 1,
  number: 3,
  string: 4,
  table: 5,
  function: 6,
  thread: 8,
  proto: 9,
  upvalue: 10,
};

export const VALUE = { type: 8, bytes: 16 };
export const OBJECT = { type: 4, marks: 5 };
export const STRING = { length: 12, text: 16 };
export const TABLE = {
  nodesLog2: 7,
  metatable: 8,
  array: 12,
  nodes: 16,
  arrayLength: 28,
  bytes: 32,
};
export const NODE = { key: 16, bytes: 32 };
export const CLOSURE = { isC: 6, upvalueCount: 7, env: 12, code: 16, upvalues: 20, cUpvalues: 24 };
export const UPVALUE = { value: 8 };
export const PROTO = {
  constants: 8,
  code: 12,
  children: 16,
  lines: 20,
  locals: 24,
  upvalueNames: 28,
  source: 32,
  upvalueNameCount: 36,
  constantCount: 40,
  codeCount: 44,
  lineCount: 48,
  childCount: 52,
  localCount: 56,
};
export const LOCAL = { fromPc: 4, toPc: 8, bytes: 12 };
export const THREAD = {
  top: 8,
  base: 12,
  shared: 16,
  frame: 20,
  nextInstruction: 24,
  frames: 40,
  hookMask: 56,
  hookPeriod: 60,
  hookCountdown: 64,
  hook: 68,
};
export const FRAME = { base: 0, function: 4, top: 8, nextInstruction: 12, bytes: 24 };
export const SHARED = { allocator: 12 };

/** A table or a function comes out as its address, which is all that the emulator needs of it. */
export type LuaValue = string | number | boolean | undefined;

/** Reads a machine's memory. */
export class LuaMemory {
  private bytes: Buffer = Buffer.alloc(0);
  private words: Int32Array = new Int32Array(0);

  /** The memory moves when it grows, so call this whenever Lua has allocated. */
  follow(heap: Uint8Array): void {
    if (this.words.length > 0) return;
    this.bytes = Buffer.from(heap.buffer);
    this.words = new Int32Array(heap.buffer);
  }

  get byteCount(): number {
    return this.bytes.length;
  }

  byte(at: number): number {
    return this.bytes[at];
  }

  word(at: number): number {
    return this.words[at >> 2];
  }

  setByte(at: number, value: number): void {
    this.bytes[at] = value;
  }

  setWord(at: number, value: number): void {
    this.words[at >> 2] = value;
  }

  setText(at: number, text: string): void {
    this.bytes.write(text, at, "latin1");
  }

  setNumber(valueAt: number, value: number): void {
    this.bytes.writeDoubleLE(value, valueAt);
    this.setWord(valueAt + VALUE.type, TYPE.number);
  }

  /** One character for each byte. */
  text(string: number): string {
    const at = string + STRING.text;
    return this.bytes.toString("latin1", at, at + this.word(string + STRING.length));
  }

  value(at: number): LuaValue {
    const type = this.word(at + VALUE.type);
    if (type === TYPE.nil) return undefined;
    if (type === TYPE.boolean) return this.word(at) !== 0;
    if (type === TYPE.number) return this.bytes.readDoubleLE(at);
    return type === TYPE.string ? this.text(this.word(at)) : this.word(at);
  }

  /** The object that a value refers to, or 0. */
  object(valueAt: number): number {
    return this.word(valueAt + VALUE.type) >= TYPE.string ? this.word(valueAt) : 0;
  }

  /** The Lua function that a frame runs, or 0 for one in C, and for a thread's first frame. */
  closureOf(frame: number): number {
    const valueAt = this.word(frame + FRAME.function);
    if (this.word(valueAt + VALUE.type) !== TYPE.function) return 0;
    const closure = this.word(valueAt);
    return this.byte(closure + CLOSURE.isC) ? 0 : closure;
  }

  /** The index of the instruction that a frame of `thread` is at. */
  pcOf(thread: number, frame: number, proto: number): number {
    const isTop = frame === this.word(thread + THREAD.frame);
    const next = this.word(isTop ? thread + THREAD.nextInstruction : frame + FRAME.nextInstruction);
    return (next - this.word(proto + PROTO.code)) / 4 - 1;
  }

  fileOf(proto: number): string {
    const name = this.text(this.word(proto + PROTO.source));
    return /^[@=]/.test(name) ? name.slice(1) : "a loaded string";
  }
}
