/** Espruino's console, on Node: quiet lines, Ctrl-C, the password, Storage, boot code and radios. */
import { connect, type Socket } from "node:net";
import { createContext, runInContext } from "node:vm";
import { crc32 } from "node:zlib";
import { onTestFinished } from "vitest";
import { Realm } from "../../../sim/boards/espruino/realm.js";
import { Storage } from "../../../sim/boards/espruino/storage.js";
import { openCable } from "./rig.js";

const EARLY_BOOT_FILES = [".boot0", ".boot1", ".boot2", ".boot3"];

export interface EmulatedOptions {
  name?: string;
  variables?: number;
  storageBytes?: number;
  files?: Record<string, string>;
  /** The one password that joins. */
  wifiPassword?: string;
  /** As on a stock ESP32, it is on unless this says otherwise. */
  bluetooth?: boolean;
  /** The cable is telnet, on a network that was joined by hand. */
  isOverTelnet?: boolean;
  isBefore2v29?: boolean;
}

export async function startEmulatedBoard(options: EmulatedOptions = {}) {
  const { name = "ESP32", variables = 4000, storageBytes = 196_608 } = options;
  const files = new Map(Object.entries(options.files ?? {}));
  const storage = new Storage(files, storageBytes);
  const timers = new Set<number>();
  const sockets: Socket[] = [];
  let context: object;
  let password: string | undefined;
  let line = "";
  let isJoined = true;
  let runningFiles: string[] = [];
  const isEsp32 = /^ESP32/.test(name);

  const cable = await openCable((keys) => {
    if (options.isOverTelnet && !(isJoined && board.isTelnetOn)) return;
    for (const key of keys) {
      if (key === "\n") enter(line);
      line = key === "\n" || key === "\x03" ? "" : line + key;
    }
  });
  const board = {
    cable,
    files,
    storage,
    isLocked: false,
    isTelnetOn: true,
    isBluetoothOn: isEsp32 && (options.bluetooth ?? true),
    isAccessPointOn: true,
    reboots: 0,
    /** Files that a compaction moved while their code was in use, which an ESP does not survive. */
    movedCode: [] as string[],
    /** The consoles on which a stranger would get a prompt. */
    openConsoles: () =>
      board.isLocked
        ? []
        : [board.isTelnetOn && "telnet", board.isBluetoothOn && "Bluetooth"].filter(Boolean),
    type: enter,
    start: reboot,
  };
  storage.onCompact = (moved) =>
    board.movedCode.push(...moved.filter((file) => runningFiles.includes(file)));
  const print = (text: unknown) => cable.print(`\r\x1b[J${text}\r\n>`);

  function guarded(run: () => unknown) {
    try {
      run();
    } catch (error) {
      print(`Uncaught ${error}`);
    }
  }

  function enter(typed: string) {
    if (board.isLocked) {
      board.isLocked = typed !== password;
      return print(board.isLocked ? "  Invalid password" : "  Logged in.");
    }
    if (!typed.startsWith("\x10")) print(typed);
    guarded(() => runInContext(typed.replace("\x10", ""), context));
  }

  function later(fn: (...values: unknown[]) => void, delayMs = 0, ...values: unknown[]) {
    const timer = Number(setTimeout(() => guarded(() => fn(...values)), delayMs));
    timers.add(timer);
    return timer;
  }

  function stop() {
    timers.forEach(clearTimeout);
    for (const socket of sockets.splice(0)) socket.removeAllListeners("close").destroy();
  }

  function openSocket(address: string | { host: string; port: number }, onOpen: () => void) {
    const port = Number(typeof address === "string" ? new URL(address).port : address.port);
    const socket = connect({ host: "127.0.0.1", port, noDelay: true }, onOpen);
    sockets.push(socket.setEncoding("latin1").on("error", () => {}));
    return {
      on: (event: string, listener: () => void) => socket.on(event, listener),
      removeAllListeners: (event?: string) =>
        event ?? socket.removeAllListeners("close").removeAllListeners("data"),
      write: (bytes: string) => socket.write(bytes, "latin1"),
      end: () => socket.end(),
    };
  }

  function reboot() {
    board.isLocked = false;
    line = "";
    isJoined = files.has(".wificfg");
    if (options.isOverTelnet) cable.drop();
    start();
  }

  function restartChip() {
    board.reboots++;
    reboot();
  }

  function start(runsBootCode = true) {
    stop();
    runningFiles = runsBootCode ? [...EARLY_BOOT_FILES, ".bootcde", "driftlock.app"] : [];
    password = undefined;
    board.isTelnetOn = true;
    const modules: Record<string, object> = {
      Storage: storage.module(new Realm()),
      TelnetServer: {
        setOptions: ({ mode }: { mode: string }) => (board.isTelnetOn = mode === "on"),
      },
      net: { connect: openSocket },
      ...(!options.isBefore2v29 && { timer: {} }),
      dgram: { createSocket: () => ({ on() {}, send() {}, close() {} }) },
      Wifi: {
        on() {},
        connect(_ssid: string, given: { password: string }, done: () => void) {
          isJoined = given.password === options.wifiPassword;
          later(done, 1, isJoined ? null : "bad_password");
        },
        getDetails: () => ({ status: isJoined ? "connected" : "off" }),
        getIP: () => ({ ip: isJoined ? "127.0.0.1" : "0.0.0.0" }),
        disconnect: () => (isJoined = false),
        save: () => storage.write(".wificfg", "{}"),
        getAPDetails: () => ({ authMode: "open" }),
        stopAP: () => (board.isAccessPointOn = false),
      },
    };
    const globals = {
      print,
      console: { log: print },
      atob,
      echo() {},
      getSerial: () => "5ccf7f01-2345",
      getTime: () => performance.now() / 1000,
      getSerial: () => "24a160c0-ffee",
      setTimeout: later,
      setInterval: (fn: () => void, periodMs: number) =>
        timers.add(Number(setInterval(fn, periodMs))),
      clearTimeout: (timer?: number) => (timer ? [timer] : timers).forEach(clearTimeout),
      // Before the next line is read, as on a board.
      reset: () => queueMicrotask(() => start(false)),
      load: () => later(() => start()),
      Modules: {
        getCached: () => Object.keys(modules),
        removeCached: (module: string) => delete modules[module],
      },
      process: {
        on() {},
        env: { BOARD: name, VERSION: "2v29", MODULES: Object.keys(modules).join() },
        memory: () => ({ total: variables, blocksize: 12 }),
      },
      E: {
        on() {},
        CRC32: (text: string) => crc32(Buffer.from(text, "latin1")),
        hwRand: Math.random,
        getErrorFlags: () => [],
        toString: (...parts: unknown[]) =>
          parts
            .flat(Infinity)
            .map((part) => (typeof part === "number" ? String.fromCharCode(part & 255) : part))
            .join(""),
        setPassword: (text: string) => (password = text),
        lockConsole: () => (board.isLocked = password !== undefined),
        getConsole: () => (options.isOverTelnet ? "Telnet" : "Serial1"),
        reboot: () => later(restartChip),
      },
      ...(isEsp32 && {
        ESP32: {
          getState: () => ({ BLE: board.isBluetoothOn, sdkVersion: "v4.4" }),
          enableBLE(isOn: boolean) {
            board.isBluetoothOn = isOn;
            for (const file of [".varimg", ".bootcde", ".bootrst"]) storage.erase(file);
            later(restartChip);
          },
        },
      }),
      require(module: string) {
        if (!modules[module]) {
          modules[module] = {};
          runningFiles.push(module);
          runInContext(`(function(exports){${files.get(module)}})`, context)(modules[module]);
        }
        return modules[module];
      },
    };
    context = createContext(globals);
    runInContext("var global=this", context);
    for (const file of [...EARLY_BOOT_FILES, ...(runsBootCode ? [".bootcde"] : [])]) {
      guarded(() => runInContext(files.get(file) ?? "", context));
    }
  }

  start();
  onTestFinished(stop);
  return board;
}
