/** Follows a board's Lua, instruction by instruction: its time, its watchdog and its heap. */
import { quoteLua } from "../../../toolchain/install/lua-literal.js";
import type { Backend } from "../backend.js";
import type { Heap } from "./heap.js";
import { CLOSURE, FRAME, type LuaMemory, PROTO, THREAD, TYPE, VALUE } from "./layout.js";
import type { LuaMachine } from "./machine.js";
import { BYTES } from "./sizes.js";

/** Estimates for an ESP8266 at 80 MHz. docs/internals/calibration.md gives the reasons. */
const INSTRUCTION_US = 4.5;
export const COMPILED_BYTE_US = 11;
export const LOADED_BYTE_US = 1;
export const OPEN_US = 2000;
export const COMPARISON_US = INSTRUCTION_US;
/** The SDK's software watchdog. */
export const WATCHDOG_MS = 3200;
/** For a board whose work takes no time, or that keeps feeding its watchdog. */
const INSTRUCTIONS_MAX = 2e7;
/** A prime, so that it does not always fall on the same line of a loop. */
const INSTRUCTIONS_PER_LOOK = 251;
/** Far more than the emulator needs at once for itself. */
const BLOCK_BYTES_MAX = 16 * 1024 * 1024;
const NEVER_RETURNS = "the watchdog restarted a script that never returns";
const TOO_LONG = `the watchdog restarted a script that never returns, or not within ${WATCHDOG_MS / 1000} s`;
const CALL_BYTES = BYTES.frame + 10 * BYTES.value;
const OP_CALL = 28;

export class Monitor {
  /** Whether the board itself is running, and not the simulator's own call into it. */
  isMetering = false;
  /** Why the running handler must end. Each of its instructions then throws, so no `pcall` helps. */
  private stopCause: string | undefined;
  private readonly memory: LuaMemory;
  private instructions = 0;
  private chargedInstructions = 0;
  private fedRawMs = 0;
  private wasInEmulator = false;
  /** The latest that a look found. driftlock's modules have none. */
  private line: string | undefined;
  private depthMax = 0;
  private closure = 0;
  /** The user's instruction that called the firmware which is running. */
  private caller: { frame: number; proto: number; pc: number } | undefined;

  constructor(
    private readonly machine: LuaMachine,
    private readonly backend: Backend,
    private readonly heap: Heap,
    private readonly globals: number,
    /** The profile's, since the back end takes work in microseconds of a Pico. */
    private readonly speed: number,
  ) {
    this.memory = machine.memory;
  }

  handle(run: () => void): void {
    this.stopCause = this.line = this.caller = undefined;
    this.closure = 0;
    this.instructions = this.chargedInstructions = this.depthMax = 0;
    this.feedWatchdog();
    this.meter(true, run);
    this.charge();
    this.heap.check();
  }

  /** Runs the simulator's own call into the board, at no cost to it. */
  free<Value>(run: () => Value): Value {
    return this.meter(false, run);
  }

  feedWatchdog(): void {
    this.fedRawMs = this.backend.rawMs();
  }

  /** Hands over the work so far, and `moreUs`. Call it before the world hears from the board. */
  charge(moreUs = 0): void {
    const { work } = this.backend;
    const boardUs = (this.instructions - this.chargedInstructions) * INSTRUCTION_US + moreUs;
    this.chargedInstructions = this.instructions;
    if (work) work.us += boardUs * this.speed;
  }

  allows(bytes: number): boolean {
    if (bytes > BLOCK_BYTES_MAX) this.heap.refuse(bytes);
    return bytes <= BLOCK_BYTES_MAX;
  }

  allocated(block: number, bytes: number): void {
    this.heap.allocated(block, bytes, this.isMetering);
  }

  stepped(thread: number): void {
    if (!this.isMetering) return;
    const { memory, heap } = this;
    const frame = memory.word(thread + THREAD.frame);
    const closure = memory.word(memory.word(frame + FRAME.function));
    if (memory.word(closure + CLOSURE.env) !== this.globals) {
      this.wasInEmulator = true;
      return;
    }
    if (this.wasInEmulator) this.clearLeftovers(thread, frame, closure);
    if (closure !== this.closure) this.entered(thread, frame, closure);
    const depth = (frame - memory.word(thread + THREAD.frames)) / FRAME.bytes;
    if (depth > this.depthMax) {
      // The stacks may double on a board and not here.
      this.depthMax = depth;
      heap.mayHaveGrown(depth * CALL_BYTES);
    }
    heap.check();
    if (++this.instructions % INSTRUCTIONS_PER_LOOK === 0) this.look(thread, frame, closure);
    const cause = heap.failure ?? this.stopCause;
    if (cause !== undefined) this.machine.raise(thread, `error(${quoteLua(cause)}, 0)`);
  }

  /** The firmware is stored without lines, so its errors take that of the user's call into it. */
  blame(trace: string): string {
    const { caller, memory } = this;
    const [message, frames = ""] = trace.split("\nstack traceback:");
    if (/\.lua:[1-9]/.test(message)) return message;
    const place = /\t(app\.lua:\d+):/.exec(frames)?.[1];
    if (place) return `${place}: ${message}`;
    // A tail call leaves no frame.
    if (!caller) return message;
    const line = memory.word(memory.word(caller.proto + PROTO.lines) + 4 * caller.pc);
    return `${memory.fileOf(caller.proto)}:${line}: ${message}`;
  }

  private entered(thread: number, frame: number, closure: number): void {
    const { memory } = this;
    const protoOf = (each: number): number => memory.word(each + CLOSURE.code);
    const hasLines = (each: number): boolean => memory.word(protoOf(each) + PROTO.lineCount) > 0;
    const below = frame - FRAME.bytes;
    if (hasLines(closure)) {
      // Only an error gets past the caller without running it again.
      if (frame >= (this.caller?.frame ?? 0)) this.caller = undefined;
    } else if (
      this.closure &&
      this.closure === memory.word(memory.word(below + FRAME.function)) &&
      hasLines(this.closure)
    ) {
      const proto = protoOf(this.closure);
      this.caller = { frame: below, proto, pc: memory.pcOf(thread, below, proto) };
    }
    this.closure = closure;
  }

  private meter<Value>(isMetering: boolean, run: () => Value): Value {
    const { machine } = this;
    const [wasMetering, wasStepping] = [this.isMetering, machine.isStepping];
    this.isMetering = machine.isStepping = isMetering;
    try {
      return run();
    } finally {
      this.isMetering = wasMetering;
      machine.isStepping = wasStepping;
    }
  }

  private look(thread: number, frame: number, closure: number): void {
    const { memory, backend } = this;
    const proto = memory.word(closure + CLOSURE.code);
    if (memory.word(proto + PROTO.lineCount) > 0) {
      const line = memory.word(
        memory.word(proto + PROTO.lines) + 4 * memory.pcOf(thread, frame, proto),
      );
      this.line = `${memory.fileOf(proto)}:${line}`;
      backend.work?.at(this.line, 0);
    }
    this.charge();
    if (this.instructions > INSTRUCTIONS_MAX) this.stop(NEVER_RETURNS);
    // In real time, the host's delays are not the board's.
    if (backend.spend && backend.rawMs() - this.fedRawMs > WATCHDOG_MS) this.stop(TOO_LONG);
  }

  private stop(cause: string): void {
    this.stopCause ??= this.line ? `${this.line}: ${cause}` : cause;
  }

  /** A call into the emulator leaves its values in the caller's spare registers, as if they lived. */
  private clearLeftovers(thread: number, frame: number, closure: number): void {
    const { memory } = this;
    this.wasInEmulator = false;
    const proto = memory.word(closure + CLOSURE.code);
    const pc = memory.pcOf(thread, frame, proto);
    const call = pc > 0 ? memory.word(memory.word(proto + PROTO.code) + 4 * (pc - 1)) : 0;
    if ((call & 0x3f) !== OP_CALL) return;
    // The function's register, the arguments and one, and the results and one, or 0 for any number.
    const [a, b, c] = [(call >>> 6) & 0xff, call >>> 23, (call >>> 14) & 0x1ff];
    const kept = memory.word(frame + FRAME.base) + (a + Math.max(b, c - 1)) * VALUE.bytes;
    const from = c === 0 ? Math.max(kept, memory.word(thread + THREAD.top)) : kept;
    for (let at = from; at < memory.word(frame + FRAME.top); at += VALUE.bytes) {
      memory.setWord(at + VALUE.type, TYPE.nil);
    }
  }
}
