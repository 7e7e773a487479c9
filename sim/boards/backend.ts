import type { Probe, ProbeEvent, RunningProbe } from "./probe.js";

import type { WorkMeter } from "./work/meter.js";

/**
 * All that an emulated board knows of the world. One back end runs in virtual time and one in real
 * time. Neither may call back into the board from inside one of these methods.
 * Bytes are strings with one character a byte (Node's "latin1"), as on Espruino.
 */
export interface Backend {
  /** The oscillator's count. It never goes back; the board applies its own origin and resolution. */
  rawMs(): number;
  /** Calls `ring` once `rawMs()` reaches `atRawMs`. Replaces the last alarm; Infinity clears it. */
  setAlarm(atRawMs: number, ring: () => void): void;
  connect(host: string, port: number, listener: ConnectionListener): Connection;
  /** To the broker's port. Without these two, nothing answers. */
  sendDatagram?(
    host: string,
    text: string,
    onAnswer: (text: string, address: string) => void,
  ): void;
  ping?(onEcho: () => void): void;
  /** The board has turned itself off. Call `boot(true)` after `sleepMs`, which may be Infinity. */
  sleep(sleepMs: number): void;
  /** A line from `console.log`, by the app or by a firmware module. */
  log(text: string, source: "app" | "firmware"): void;
  /** A script threw. The message names its source line. The board carries on, unless stuck. */
  fail(message: string, isStuck?: boolean): void;
  /** The message says what holds the most. The board then stops, and sleeps until it is reset. */
  outOfMemory(message: string): void;
  /** Unless this is set. The handler is then abandoned and the board goes on, as a real one does. */
  readonly survivesShortage?: boolean;

  /** What a handler counts here has taken its time by its next call to the back end. */
  readonly work?: WorkMeter;
  /** The script has set a timer for no time at all, which the board makes `shortestWaitMs`. */
  hurry?(shortestWaitMs: number): void;
  /** The script has just read its clock, or set it. */
  clockRead?(): void;
  clockSet?(): void;
  /** Lets time pass inside a handler that busy-waits. Real time needs no help. */
  spend?(durationMs: number): void;
  /** Whether the interpreter is still occupied. Events then wait for the alarm, which waits too. */
  isBusy?(): boolean;
  /** `rawMs()` as an interrupt sees it, if the interpreter is so busy that its time runs ahead. */
  interruptRawMs?(): number;
  /** Whether joining Wi-Fi would work now. */
  hasWifi?(): boolean;
  /** How long the next join takes, if the link says. */
  joinMs?(): number | undefined;
  /** Whether the radio sleeps between beacons. */
  setPowerSave?(isOn: boolean): void;
  /** The script has left the network, which ends its connections. */
  leaveWifi?(): void;
  /** An output changed. Every pin starts low. */
  pinChanged?(pin: string, value: number): void;
  /** The script has read a pin, or a watch on it is about to run. */
  pinNoticed?(pin: string): void;
  /** An edge has come, which the board stamps so. What it returns is called as a watch's handler starts. */
  edgeStamped?(stamp: number): () => void;
  /** Calls `run` on time however busy the interpreter is, even from inside `spend`. */
  setHardwareTimer?(atRawMs: number, run: () => void): void;
  /**
   * Asked before each change to flash. A number is the share of it, from 0 up to 1, that is made before
   * the power goes. Flash must then change no more in this boot. The back end ignores all else that
   * the handler does.
   */
  tearsWrite?(): number | undefined;
  /** The most variables, or bytes of heap, that the board may report as free. */
  freeMemoryMax?(): number;
  /** The probes to run, in order, so that a later one's wrapper is outermost. */
  probes?(): readonly Probe[];
  /** A probe has called `tell`. Unlike the other methods, this one may `ask` before it returns. */
  told?(event: ProbeEvent, from: RunningProbe): void;
  /** These two surround every entry into the board's scripts. */
  beforeHandler?(): void;
  afterHandler?(): void;
}

export interface Connection {
  /** One `received` may hold several TCP segments, as a read from a real socket does. */
  readonly joinsSegments?: boolean;
  /** Only called once the connection is open. */
  write(bytes: string): void;
  /** Closes after what was written has left. The board ignores the listener from then on. */
  end(): void;
  /** The board lost power: the peer is told nothing. */
  abandon(): void;
  /** The script wrote these, but the power or the connection went before they could leave. */
  drop?(bytes: string): void;
}

export interface ConnectionListener {
  opened(): void;
  /** Any length: the board cuts it into reads, and calls `onRead` after the last. */
  received(bytes: string, onRead?: () => void): void;
  /** Also ends an attempt that never opened. */
  closed(error?: string): void;
}
