/** Real Lua 5.1, compiled to WebAssembly with 32-bit pointers as on an ESP8266. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { CLOSURE, LuaMemory, type LuaValue, SHARED, THREAD, VALUE } from "./layout.js";

type Native = (...values: number[]) => number | void;

/** What is used of Emscripten's module. The package's own wrappers cut text at a zero byte. */
interface Glue {
  HEAPU8: Uint8Array;
  asm: object;
  _malloc(bytes: number): number;
  _luaL_newstate(): number;
  _luaL_openlibs(state: number): void;
  _luaL_loadbuffer(state: number, text: number, bytes: number, name: number): number;
  _lua_call(state: number, values: number, results: number): void;
  _lua_pcall(state: number, values: number, results: number, handler: number): number;
  _lua_pushstring(state: number, text: number): void;
  _lua_gettop(state: number): number;
  _lua_settop(state: number, index: number): void;
  _lua_close(state: number): void;
}

interface FunctionTable {
  get(index: number): Native;
  set(index: number, fn: Native): void;
}

interface WebAssemblyApi {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Record<string, Native> };
  Table: new () => FunctionTable;
}

export interface MachineListener {
  /** Lua has called `os.remove`, which is its way out. A text in the answer has no zero byte. */
  called(values: LuaValue[], thread: number): string | number | void;
  /** While `isStepping`, before each instruction. */
  stepped(thread: number): void;
  /** Whether a block of this size may be had. */
  allows(bytes: number): boolean;
  allocated(block: number, bytes: number): void;
}

const GLUE = "lua-wasm-bindings/dist/glue/glue-lua-5.1.5";
const ALL_RESULTS = -1;
const COUNT_HOOK_MASK = 8;
const require = createRequire(import.meta.url);
const wasm = (globalThis as unknown as { WebAssembly: WebAssemblyApi }).WebAssembly;
let compiled: object | undefined;

function instantiate(): Glue {
  const module = (compiled ??= new wasm.Module(readFileSync(require.resolve(`${GLUE}.wasm`))));
  const events = ["uncaughtException", "unhandledRejection"];
  const emitter: NodeJS.EventEmitter = process;
  const glue = require(GLUE)({
    instantiateWasm(imports: object, receive: (instance: object) => void) {
      const instance = new wasm.Instance(module, imports);
      receive(instance);
      return instance.exports;
    },
  });
  // Emscripten takes these over, and would keep every instance alive.
  for (const event of events) emitter.off(event, emitter.listeners(event).at(-1) as () => void);
  return glue;
}

/** C can point only to a WebAssembly function, so `fn` goes through a module that exports its import. */
function toWasm(fn: Native, valueCount: number, resultCount: number): Native {
  const list = (items: number[]): number[] => [items.length, ...items];
  const integers = (count: number): number[] => list(Array(count).fill(0x7f));
  const name = list([..."f"].map((letter) => letter.charCodeAt(0)));
  const header = [...Buffer.from("\0asm\x01\0\0\0")];
  const types = [1, ...list([1, 0x60, ...integers(valueCount), ...integers(resultCount)])];
  const imports = [2, ...list([1, ...name, ...name, 0, 0])];
  const exports = [7, ...list([1, ...name, 0, 0])];
  const module = new wasm.Module(Uint8Array.from([...header, ...types, ...imports, ...exports]));
  return new wasm.Instance(module, { f: { f: fn } }).exports.f;
}

/** Each has a memory of its own, which is freed with it. */
export class LuaMachine {
  readonly memory = new LuaMemory();
  /** The main thread. */
  state = 0;
  listener: MachineListener | undefined;
  private readonly glue = instantiate();
  /** What lies below this address is static data. */
  readonly heapStart = this.glue._malloc(1);
  private slots: { hook: number; allocator: number } | undefined;
  /** The thread that waits for the listener, or else the main one. */
  private thread = 0;
  private buffer = { at: 0, bytes: 0 };

  /** Starts afresh, with no listener. */
  reset(): void {
    const { glue, memory } = this;
    this.listener = undefined;
    if (this.state !== 0) glue._lua_close(this.state);
    this.thread = this.state = glue._luaL_newstate();
    glue._luaL_openlibs(this.state);
    memory.follow(glue.HEAPU8);
    const allocatorAt = memory.word(this.state + THREAD.shared) + SHARED.allocator;
    this.slots ??= this.takeSlots(memory.word(allocatorAt));
    memory.setWord(allocatorAt, this.slots.allocator);
    memory.setWord(this.state + THREAD.hook, this.slots.hook);
    memory.setWord(this.state + THREAD.hookPeriod, 1);
    memory.setWord(this.state + THREAD.hookCountdown, 1);
  }

  /** For the running thread. A coroutine starts with its creator's. */
  get isStepping(): boolean {
    return this.memory.byte(this.thread + THREAD.hookMask) !== 0;
  }

  set isStepping(isOn: boolean) {
    this.memory.setByte(this.thread + THREAD.hookMask, isOn ? COUNT_HOOK_MASK : 0);
  }

  /** Returns what the chunk returns. Text has one character for each byte. It may be nested. */
  run(chunk: string): LuaValue[] {
    const { glue, thread } = this;
    const height = glue._lua_gettop(thread);
    const failed = this.load(thread, chunk) || glue._lua_pcall(thread, 0, ALL_RESULTS, 0);
    const values = this.valuesOf(thread, height);
    glue._lua_settop(thread, height);
    if (failed) throw new Error(String(values[0]));
    return values;
  }

  /** From `stepped`: runs a chunk whose error is the running function's. */
  raise(thread: number, chunk: string): void {
    this.load(thread, chunk);
    this.glue._lua_call(thread, 0, 0);
  }

  private load(thread: number, chunk: string): number {
    const at = this.place(chunk);
    return this.glue._luaL_loadbuffer(thread, at, chunk.length, at + chunk.length);
  }

  private place(text: string): number {
    if (text.length >= this.buffer.bytes) {
      this.buffer = { at: this.glue._malloc(2 * text.length + 1), bytes: 2 * text.length + 1 };
      this.memory.follow(this.glue.HEAPU8);
    }
    this.memory.setText(this.buffer.at, `${text}\0`);
    return this.buffer.at;
  }

  private valuesOf(thread: number, skipped: number): LuaValue[] {
    const { memory } = this;
    const values: LuaValue[] = [];
    const top = memory.word(thread + THREAD.top);
    const first = memory.word(thread + THREAD.base) + skipped * VALUE.bytes;
    for (let at = first; at < top; at += VALUE.bytes) values.push(memory.value(at));
    return values;
  }

  /** The table of C's function pointers cannot grow, so ours replace three that no board has. */
  private takeSlots(stockAllocator: number): { hook: number; allocator: number } {
    const { glue, memory } = this;
    const [table] = Object.values(glue.asm).filter((each) => each instanceof wasm.Table);
    const [call, hook, allocator] = this.run("return os.remove, os.rename, os.tmpname").map(
      (closure) => memory.word((closure as number) + CLOSURE.code),
    );
    const reallocate = table.get(stockAllocator);
    const allocate = (data: number, old: number, oldBytes: number, bytes: number): number => {
      if (bytes <= oldBytes) return reallocate(data, old, oldBytes, bytes) as number;
      if (this.listener?.allows(bytes) === false) return 0;
      const block = reallocate(data, old, oldBytes, bytes) as number;
      memory.follow(glue.HEAPU8);
      this.listener?.allocated(block, bytes);
      return block;
    };
    const answer = (thread: number): number => this.answer(thread);
    const step = (thread: number): void => this.listener?.stepped(thread);
    table.set(call, toWasm(answer, 1, 1));
    table.set(hook, toWasm(step, 2, 0));
    table.set(allocator, toWasm(allocate, 4, 1));
    return { hook, allocator };
  }

  private answer(thread: number): number {
    const { memory } = this;
    const outer = this.thread;
    this.thread = thread;
    const result = this.listener?.called(this.valuesOf(thread, 0), thread);
    this.thread = outer;
    if (typeof result === "string") {
      this.glue._lua_pushstring(thread, this.place(result));
    } else if (typeof result === "number") {
      const top = memory.word(thread + THREAD.top);
      memory.setNumber(top, result);
      memory.setWord(thread + THREAD.top, top + VALUE.bytes);
    } else {
      return 0;
    }
    return 1;
  }
}
