/** Real Lua 5.1, compiled to WebAssembly with 32-bit pointers as on an ESP8266. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

/** What is used of Emscripten's module. The package's own wrappers cut text at a zero byte. */
interface Glue {
  HEAPU8: Uint8Array;
  _malloc(bytes: number): number;
  _luaL_newstate(): number;
  _luaL_openlibs(state: number): void;
  _luaL_loadbuffer(state: number, text: number, bytes: number, name: number): number;
  _lua_pcall(state: number, values: number, results: number, handler: number): number;
  _lua_tolstring(state: number, index: number, length: number): number;
  _lua_settop(state: number, index: number): void;
  _lua_close(state: number): void;
}

interface WebAssemblyApi {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: object };
}

const GLUE = "lua-wasm-bindings/dist/glue/glue-lua-5.1.5";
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

/** Each has a memory of its own, which is freed with it. */
export class LuaMachine {
  private readonly glue = instantiate();
  private readonly lengthAt = this.glue._malloc(4);
  private state = 0;
  private buffer = { at: 0, bytes: 0 };

  /** Starts afresh. */
  reset(): void {
    if (this.state !== 0) this.glue._lua_close(this.state);
    this.state = this.glue._luaL_newstate();
    this.glue._luaL_openlibs(this.state);
  }

  /** Returns the text that the chunk returns. Both have one character for each byte. */
  run(chunk: string): string {
    const { glue, state } = this;
    if (chunk.length >= this.buffer.bytes) {
      this.buffer = { at: glue._malloc(2 * chunk.length + 1), bytes: 2 * chunk.length + 1 };
    }
    const { at } = this.buffer;
    this.memory().write(`${chunk}\0`, at, "latin1");
    const failed =
      glue._luaL_loadbuffer(state, at, chunk.length, at + chunk.length) ||
      glue._lua_pcall(state, 0, 1, 0);
    const textAt = glue._lua_tolstring(state, -1, this.lengthAt);
    const memory = this.memory();
    const text = memory.toString("latin1", textAt, textAt + memory.readUInt32LE(this.lengthAt));
    glue._lua_settop(state, 0);
    if (failed) throw new Error(text);
    return text;
  }

  /** It moves when it grows. */
  private memory(): Buffer {
    return Buffer.from(this.glue.HEAPU8.buffer);
  }
}
