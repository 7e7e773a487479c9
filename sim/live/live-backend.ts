/** The real-time back end. True time is the host's monotonic clock, which the gateway uses too. */
import type { Backend, Connection, ConnectionListener } from "../boards/backend.js";
import { createLink, type Link } from "../physics/link.js";
import { Oscillator } from "../physics/oscillator.js";
import type { Random } from "../physics/random.js";
import type { Hardware } from "../scenario/hardware.js";
import { Alarm } from "./alarm.js";
import { LiveConnection } from "./live-connection.js";

export interface LiveBackendOptions {
  hardware: Hardware;
  random: Random;
  /** The only place that the board can reach, whatever its app asks for. */
  broker: { host: string; port: number };
  onWake(): void;
  onLog(text: string): void;
  onFailure(message: string): void;
}

const LINK_DOWN = "The link is down";

export class LiveBackend implements Backend {
  readonly survivesShortage = true;
  private readonly startMs = performance.now();
  private readonly trueMs = (): number => performance.now() - this.startMs;
  private readonly oscillator: Oscillator;
  private readonly sleepOscillator: Oscillator;
  private readonly link: Link;
  private readonly alarm = new Alarm(() => this.rawMs());
  private readonly wakeAlarm = new Alarm(() => this.sleepRawMs());
  private readonly connections = new Set<LiveConnection>();
  private isLinkUp = true;

  constructor(private readonly options: LiveBackendOptions) {
    const { hardware, random } = options;
    this.oscillator = new Oscillator(hardware.oscillator, random.fork("oscillator"));
    this.sleepOscillator = new Oscillator(hardware.sleepOscillator, random.fork("sleep"));
    this.link = createLink(hardware.link, random.fork("link"));
  }

  rawMs(): number {
    return this.oscillator.readMsAt(this.trueMs());
  }

  setAlarm(atRawMs: number, ring: () => void): void {
    this.alarm.set(atRawMs, ring);
  }

  connect(host: string, port: number, listener: ConnectionListener): Connection {
    const { broker } = this.options;
    if (host !== broker.host || port !== broker.port) {
      return refuse(listener, `An emulated board can reach only its broker, not ${host}:${port}`);
    }
    if (!this.isLinkUp) return refuse(listener, LINK_DOWN);
    const route = { host, port, link: this.link, trueMs: this.trueMs };
    const connection = new LiveConnection(route, listener, () =>
      this.connections.delete(connection),
    );
    this.connections.add(connection);
    return connection;
  }

  hasWifi(): boolean {
    return this.isLinkUp;
  }

  cutLink(): void {
    this.isLinkUp = false;
    for (const connection of this.connections) connection.cut(LINK_DOWN);
  }

  mendLink(): void {
    this.isLinkUp = true;
  }

  /** Add the opposite to end it. */
  addRate(byPpm: number): void {
    this.oscillator.addRate(byPpm, this.trueMs());
  }

  sleep(sleepMs: number): void {
    this.wakeAlarm.set(this.sleepRawMs() + sleepMs, this.options.onWake);
  }

  log(text: string): void {
    this.options.onLog(text);
  }

  fail(message: string): void {
    this.options.onFailure(message);
  }

  outOfMemory(message: string): void {
    this.options.onFailure(message);
  }

  /** Leaves no timer and no socket. Power the board off first. */
  close(): void {
    this.alarm.clear();
    this.wakeAlarm.clear();
    for (const connection of this.connections) connection.destroy();
    this.connections.clear();
  }

  private sleepRawMs(): number {
    return this.sleepOscillator.readMsAt(this.trueMs());
  }
}

function refuse(listener: ConnectionListener, reason: string): Connection {
  const refusal = setImmediate(() => listener.closed(reason));
  const cancel = (): void => clearImmediate(refusal);
  return { write: () => {}, end: cancel, abandon: cancel };
}
