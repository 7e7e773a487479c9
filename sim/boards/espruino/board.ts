/** An emulated Espruino board. docs/internals/emulation.md lists what it has and what it lacks. */
import type { Clock, Settings } from "../../../firmware/core/api.js";
import { BOARD_MODULES, loadModule } from "../../../toolchain/install/espruino-modules.js";
import { APP_FILE, BOOT_FILE } from "../../../toolchain/flash/espruino/boot-code.js";
import type { BoardProfile } from "../../../toolchain/boards/profiles.js";
import type { Build } from "../../../toolchain/install/build-id.js";
import type { Backend } from "../backend.js";
import { Boot, type Wake } from "./boot.js";
import { chipOf, pinName } from "../../../toolchain/boards/chips.js";
import { Peak } from "./memory/peak.js";
import { compile, type Exports, type Program, type Source } from "./program.js";
import { Realm, sharedRealm } from "./realm.js";
import {
  bootUpdate,
  compactEarly,
  describeOverflow,
  flashedStorage,
  isUpdating,
} from "./flashed.js";
import type { Storage } from "./storage.js";
import { Station } from "./wifi.js";

export interface BoardOptions {
  profile: BoardProfile;
  /** Stored where `connect()` reads them. */
  settings: Settings;
  /** Uniform in [0, 1), for `Math.random` and `E.hwRand`. */
  random: () => number;
  /** Without it, the board only keeps time. */
  app?: Source;
  /** Runs before the app. */
  stubs?: Source;
  /** Whether an ESP32 starts with Bluetooth on. The default is a stock chip's, which does. */
  bluetooth?: boolean;
  /** One step of `getTime()`. The default is the profile's. */
  resolutionMs?: number;
  /** Source text by module name, in place of the built modules. */
  modules?: Record<string, string>;
  /** False leaves `variablesPeak` unmeasured, which is faster. Running out is found all the same. */
  wantsPeak?: boolean;
  /** What `flash` gives a board for `driftlock update`. With it, each boot runs what Storage then holds. */
  updates?: { key: string; counter: number; keepBuild?(build: Build): void };
  /** Called when a boot has loaded a firmware module, before its script sees the exports. */
  onModule?: (name: string, exports: Exports, boot: Boot) => void;
  /** Called inside the first `connect()` of each boot, with the settings in force. */
  onClock?: (clock: Clock, settings: Settings, realm: Realm) => void;
}

export const KEEP_TIME: Source = { path: "boot", code: 'require("driftlock").connect();' };

const NO_BOOT_CODE = `${BOOT_FILE} has been erased, so the board starts no app until it is flashed again`;

const builtModules = new Map<string, Program>();

export class Board {
  readonly storage: Storage;
  /** The levels that the outside world holds pins at. */
  readonly inputs = new Map<string, number>();
  /** What it waits for while it has stopped itself, and what began this boot. */
  awaited: Wake | undefined;
  wokenBy: Wake | undefined;
  station = new Station();
  /** An ESP32 keeps this apart from Storage, through every reboot. */
  isBluetoothOn: boolean;
  readonly peak: Peak;
  protected app: Program;
  private readonly stubs: Program | undefined;
  protected running: Boot | undefined;

  /** The board is off until `boot()`. */
  constructor(
    readonly options: BoardOptions,
    private readonly backend: Backend,
  ) {
    this.storage = flashedStorage(options);
    this.storage.tearsWrite = () => backend.tearsWrite?.();
    this.storage.onCompact = (moved) => {
      backend.log("Compacting...", "firmware");
      this.running?.modules.checkUnmoved(moved);
    };
    this.isBluetoothOn = chipOf(options.profile).family === "ESP32" && (options.bluetooth ?? true);
    this.peak = new Peak(options.profile.variables, options.app !== undefined, options.wantsPeak);
    this.app = options.app ? compile(options.app, "app") : compile(KEEP_TIME, "firmware");
    this.stubs = options.stubs && compile(options.stubs, "stubs");
    // A missing build is the caller's fault, and must not surface as the app's.
    this.firmware("driftlock");
  }

  get isOn(): boolean {
    return this.running !== undefined;
  }

  /** The most variables in use at once, over all boots. */
  get variablesPeak(): number | null {
    return this.peak.isWanted ? this.peak.variables(this.variablesInUse()) : null;
  }

  /** To read it between handlers changes nothing, and costs nothing until the next has run. */
  variablesInUse(): number {
    return this.running?.memory.variablesInUse() ?? 0;
  }

  /** Starts the script afresh. RAM and the local clock are lost, and Storage stays. */
  boot(isOwnWake = false): void {
    this.wokenBy = isOwnWake ? this.awaited : undefined;
    this.powerOff();
    this.storage.powerOn();
    // An Espruino WiFi cuts its radio's power at every start.
    const keepsRadio = this.wokenBy === "load" && this.options.profile.wifi === "esp";
    if (!keepsRadio) this.station = new Station();
    const flaw = describeOverflow(this.storage);
    if (flaw) return this.backend.fail(flaw);
    if (!this.storage.files.has(BOOT_FILE)) return this.backend.fail(NO_BOOT_CODE);
    const asksUpdater = isUpdating(this.storage);
    if (!asksUpdater) this.readApp();
    const needsOwnRealm = asksUpdater || this.app.patchesBuiltIns || this.stubs?.patchesBuiltIns;
    const realm = needsOwnRealm ? new Realm() : sharedRealm();
    this.running = new Boot(this, this.backend, realm, chipOf(this.options.profile));
    const boot = this.running;
    const start = (): void => {
      if (asksUpdater) this.readApp();
      compactEarly(boot);
      this.startScripts(boot);
    };
    if (asksUpdater) boot.post(() => bootUpdate(boot) && start());
    else start();
  }

  /** Only the app that the board was made with has its source map here. */
  private readApp(): void {
    const { app, updates } = this.options;
    if (!updates) return;
    const code = this.storage.files.get(APP_FILE) ?? "";
    this.app = compile(code === app?.code ? app : { path: APP_FILE, code }, "app");
  }

  protected startScripts(boot: Boot): void {
    boot.start(this.app, this.stubs);
  }

  powerOff(): void {
    const boot = this.running;
    this.running = undefined;
    this.awaited = undefined;
    boot?.stop();
  }

  /** This boot's clock, once the script has connected, to read without costing the board time. */
  observeClock(): Clock | undefined {
    this.running?.time.hold();
    return this.running?.clock;
  }

  drivePin(name: string, level: number): void {
    const pin = pinName(this.options.profile, name);
    if (!this.running) {
      this.inputs.set(pin, level);
      const { awaited } = this;
      if (typeof awaited === "object" && awaited.pin === pin && awaited.isHigh === level >= 0.5) {
        this.backend.sleep(0);
        this.awaited = awaited;
      }
      return;
    }
    this.running.pins.input(pin, level);
    // The watch may have put the board to sleep.
    this.running?.pump();
  }

  /** Calls whatever the global `setTime` now is, as the IDE or an SNTP client would. */
  stepClock(byMs: number): void {
    const boot = this.running;
    boot?.post(() => {
      const { getTime, setTime } = boot.globals as Record<string, (timeS?: number) => number>;
      setTime(getTime() + byMs / 1000);
    });
  }

  /** Stops the board for good where its script next runs, and fails with that line. */
  interrupt(message: string): void {
    this.running?.runaway.trip(message);
  }

  /** Call it from a probe's `tell`, which must throw next. */
  abandonHandler(): void {
    this.running?.abandonHandler();
  }

  loseWifi(): void {
    this.running?.wifi?.lose();
    this.station.isJoined = false;
  }

  firmware(name: string): Program | undefined {
    const { modules = {} } = this.options;
    if (Object.hasOwn(modules, name))
      return compile({ path: name, code: modules[name] }, "firmware");
    const isOurs = BOARD_MODULES.some((module) => module.name === name);
    if (isOurs && this.options.updates) {
      const code = this.storage.files.get(name);
      return code === undefined ? undefined : compile({ path: name, code }, "firmware");
    }
    if (isOurs && !builtModules.has(name)) {
      builtModules.set(name, compile({ path: name, code: loadModule(name) }, "firmware"));
    }
    return builtModules.get(name);
  }
}
