/**
 * An emulated NodeMCU: the built Lua on real Lua 5.1. docs/internals/nodemcu-emulation.md lists
 * what it has.
 */
import type { Settings } from "../../../firmware/core/api.js";
import type { Build } from "../../../toolchain/install/build-id.js";
import {
  buildOf,
  KEEP_TIME,
  lfsAdvice,
  type LuaApp,
  luaFolder,
  modulesFor,
} from "../../../toolchain/install/lua-folder.js";
import { filesOf, loadLua } from "../../../toolchain/install/lua-modules.js";
import { flashedNote, updatableFolder } from "../../../toolchain/install/lua-updater.js";
import type { BoardProfile } from "../../../toolchain/boards/profiles.js";
import type { Backend } from "../backend.js";
import type { ClockView } from "./clock-view.js";
import { compileLua } from "./compile.js";
import { LuaBoot } from "./lua-boot.js";
import { LuaMachine } from "./machine.js";

export interface LuaBoardOptions {
  profile: BoardProfile;
  settings: Settings;
  /** Uniform in [0, 1). It seeds each boot's `node.random`. */
  random: () => number;
  /** Without it, the board only keeps time. */
  app?: LuaApp;
  /** Source text by file name, such as `driftlock.lua`, in place of the built modules. */
  modules?: Record<string, string>;
  /** One step of `tmr.now()`. */
  resolutionMs?: number;
  /** What the counter reads at each boot, so that a test in real time can reach a wrap. */
  uptimeMs?: number;
  /** In place of an ESP8266's, to measure what does not fit. */
  heapBytes?: number;
  /** False leaves `heapPeakBytes` unmeasured, which is faster. Running out is found all the same. */
  wantsPeak?: boolean;
  /** The size of the firmware's LFS region, or 0 for none. */
  lfsBytes?: number;
  /** With it, the board has the updater, as `flash` leaves it. */
  updates?: { key: string; counter: number; keepBuild?(build: Build): void };
  /** Whether the firmware was built with `crypto`. By default, only if the updater needs it. */
  hasCrypto?: boolean;
  /** Called after the first `connect()` of each boot, with the settings in force. */
  onClock?: (clock: ClockView, settings: Settings) => void;
}

export class LuaBoard {
  readonly storage: { files: Map<string, string>; flashWrites: number };
  /** Source or bytecode, by module. It takes effect at the next boot. */
  readonly lfs = new Map<string, string>();
  /** The levels that the outside world holds pins at, by their index. */
  readonly inputs = new Map<number, number>();
  private readonly outputs = new Set<number>();
  private readonly machine = new LuaMachine();
  private running: LuaBoot | undefined;
  private reason = 0;
  private endedPeakBytes = 0;

  /** The board is off until `boot()`. */
  constructor(
    readonly options: LuaBoardOptions,
    private readonly backend: Backend,
  ) {
    const { app = KEEP_TIME, settings, updates } = options;
    const files = updates
      ? new Map([...updatableFolder(app, settings, updates.key), flashedNote(updates.counter)])
      : luaFolder(app, settings);
    updates?.keepBuild?.(buildOf(app));
    this.storage = { files, flashWrites: 0 };
    // `flash` insists on the same.
    const isInLfs = lfsAdvice(app) !== undefined;
    for (const name of filesOf(modulesFor(app))) {
      const text = options.modules?.[`${name}.lua`];
      if (text) this.storage.files.set(`${name}.lc`, compileLua(name, text));
      if (isInLfs) this.lfs.set(name, text ?? loadLua(name));
    }
  }

  /** What a real one's heap would hold now. It is cheap, and changes nothing. */
  get heapBytes(): number {
    return this.running?.heap.usedBytes ?? 0;
  }

  /** The most at once, over all boots. */
  get heapPeakBytes(): number | null {
    if (this.options.wantsPeak === false) return null;
    return Math.max(this.endedPeakBytes, this.running?.heap.peakBytes ?? 0);
  }

  get isOn(): boolean {
    return this.running !== undefined;
  }

  /** Starts from init.lua. RAM and the counter are lost, and the files stay. */
  boot(): void {
    this.powerOff();
    this.running = new LuaBoot(this, this.backend, this.machine);
    this.running.start(this.reason);
  }

  powerOff(): void {
    const boot = this.running;
    if (!boot) return;
    this.endedPeakBytes = this.heapPeakBytes ?? 0;
    this.running = undefined;
    this.reason = boot.nextReason;
    boot.stop();
    for (const pin of this.outputs) this.drive(pin, 0);
  }

  observeClock(): ClockView | undefined {
    return this.running?.clock;
  }

  isHigh(pin: number): boolean {
    return this.outputs.has(pin);
  }

  /** The script has written to an output. */
  drive(pin: number, level: number): void {
    if (this.isHigh(pin) === (level === 1)) return;
    if (level === 0) this.outputs.delete(pin);
    else this.outputs.add(pin);
    this.backend.pinChanged?.(`D${pin}`, level);
  }

  drivePin(name: string, level: number): void {
    const pin = Number(name.slice(1));
    this.inputs.set(pin, level >= 0.5 ? 1 : 0);
    this.running?.input(pin, level >= 0.5 ? 1 : 0);
  }

  /** Nothing on a NodeMCU can set `tmr.now()`. */
  stepClock(): void {}

  /** Stops the board for good. */
  interrupt(message: string): void {
    this.backend.fail(message);
    this.powerOff();
  }

  loseWifi(): void {
    this.running?.loseWifi();
  }

  /** Runs a line as the console would. */
  type(line: string): void {
    this.running?.type(line);
  }
}
