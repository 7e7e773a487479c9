/** A board reduced to its traffic: the firmware's packets, pacing and back-off, and a plain bound. */
import { connect, type Socket } from "node:net";
import { generate, type Packet, parser } from "mqtt-packet";
import { PROBATION_MS } from "../../firmware/core/timekeeper.js";
import { DEFAULT_INTERVAL_MS } from "../../firmware/core/wire.js";
import type { Credentials } from "../../gateway/data-folder/credentials.js";
import { hostRawClock } from "../../firmware/client/node-raw-clock.js";
import type { Judge } from "./judge.js";
import { LOOPBACK, publishPacket, subscribePacket } from "./packets.js";

export interface Surroundings {
  port: number;
  judge: Judge;
  onReply(roundTripMs: number): void;
  /** A request timed out, or a working connection closed. */
  onLoss(): void;
}

// These five are the firmware's, from prober.ts and mqtt-client.ts.
const RAMP_GAP_MS = 125;
const JITTER_STEP = 13 / 21;
const ANSWER_TIMEOUT_MS = 10_000;
const BACK_OFF_MS_MIN = 1000;
const BACK_OFF_MS_MAX = 8000;

const TOLERANCE = 100e-6;
/** A double holds milliseconds since 1970 to a quarter of a microsecond. */
const ROUNDING_MS = 0.001;
const NO_READING = "0,0,0,0";

export class LoadBoard {
  /** 0 until its first reply. */
  era = 0;
  isSynced = false;
  readonly #login: Credentials;
  readonly #around: Surroundings;
  readonly #boot = 1 + Math.floor(Math.random() * 2 ** 31);
  /** Its oscillator is up to half of its tolerance off. */
  readonly #speed = 1 + (Math.random() - 0.5) * TOLERANCE;
  #socket: Socket | undefined;
  #timer: NodeJS.Timeout | undefined;
  #backOffMs = BACK_OFF_MS_MIN;
  #sequence = 0;
  #lastReply = `0,0,${NO_READING}`;
  #sentMs: number | undefined;
  #eraBeganMs = 0;
  #exchange = { askedMs: 0, answeredMs: 0, receivedMs: 0, repliedMs: 0 };

  constructor(login: Credentials, around: Surroundings, startInMs: number) {
    this.#login = login;
    this.#around = around;
    this.#after(startInMs, () => this.#open());
  }

  #after(delayMs: number, action: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delayMs);
  }

  #open(): void {
    const { username, password } = this.#login;
    const socket = connect({ host: LOOPBACK, port: this.#around.port, noDelay: true });
    const reader = parser().on("packet", (packet) => this.#take(packet));
    this.#socket = socket;
    this.#after(2 * ANSWER_TIMEOUT_MS, () => socket.destroy());
    socket.on("data", (chunk: Buffer) => reader.parse(chunk));
    // "close" follows.
    socket.on("error", () => {}).on("close", () => this.#backOff());
    const will = { topic: `driftlock/leave/${username}`, payload: Buffer.from(`1,${this.#boot}`) };
    const login = { clientId: username, username, password: Buffer.from(password) };
    socket.write(generate({ cmd: "connect", keepalive: 45, will, ...login }));
  }

  #backOff(): void {
    if (this.isSynced) this.#around.onLoss();
    this.isSynced = false;
    this.#sentMs = undefined;
    this.#after(this.#backOffMs * (0.5 + Math.random()), () => this.#open());
    this.#backOffMs = Math.min(2 * this.#backOffMs, BACK_OFF_MS_MAX);
  }

  #take(packet: Packet): void {
    if (packet.cmd === "publish")
      return this.#takeReply(hostRawClock.nowMs(), String(packet.payload));
    if (packet.cmd !== "connack" || packet.returnCode !== 0) return;
    this.#backOffMs = BACK_OFF_MS_MIN;
    this.#socket?.write(subscribePacket(`driftlock/time/${this.#login.username}`));
    this.#ask();
  }

  #ask(): void {
    if (this.#sentMs !== undefined) {
      this.#around.onLoss();
      this.isSynced = false;
    }
    const status = this.isSynced ? "synced" : this.era === 0 ? "unsynced" : "holdover";
    const head = `1,${this.#boot},${++this.#sequence},${status},0,0`;
    const text = `${head},${this.#read(hostRawClock.nowMs())},${this.#lastReply}`;
    const packet = publishPacket(`driftlock/sync/${this.#login.username}`, text);
    this.#after(ANSWER_TIMEOUT_MS, () => this.#ask());
    this.#sentMs = hostRawClock.nowMs();
    this.#socket?.write(packet);
  }

  #takeReply(answeredMs: number, text: string): void {
    const [, era, receivedUs, sentUs, boot, sequence] = text.split(",").map(Number);
    const askedMs = this.#sentMs;
    if (askedMs === undefined || boot !== this.#boot || sequence !== this.#sequence) return;
    this.#sentMs = undefined;
    const tripUs = Math.floor((answeredMs - askedMs) * this.#speed * 1000);
    this.#lastReply = `${sequence},${tripUs},${this.#read(answeredMs)}`;
    const [receivedMs, repliedMs] = [receivedUs / 1000 + ROUNDING_MS, sentUs / 1000 - ROUNDING_MS];
    this.#exchange = { askedMs, answeredMs, receivedMs, repliedMs };
    if (era !== this.era) this.#eraBeganMs = answeredMs;
    this.era = era;
    this.isSynced = true;
    this.#around.judge.learn(era, answeredMs, repliedMs - answeredMs, receivedMs - askedMs);
    this.#around.onReply(answeredMs - askedMs);

    const ageMs = answeredMs - this.#eraBeganMs;
    const untilSlotMs =
      DEFAULT_INTERVAL_MS * (1 + ((sequence * JITTER_STEP) % 1) / 4) -
      ((repliedMs + boot) % DEFAULT_INTERVAL_MS);
    this.#after(ageMs < PROBATION_MS ? ageMs + RAMP_GAP_MS : untilSlotMs, () => this.#ask());
  }

  /**
   * The bound of docs/internals/protocol.md from the last exchange. It is judged, and given as on
   * the wire.
   */
  #read(atMs: number): string {
    if (this.era === 0) return NO_READING;
    const { askedMs, answeredMs, receivedMs, repliedMs } = this.#exchange;
    const earliestMs = repliedMs + ((atMs - answeredMs) * this.#speed) / (1 + TOLERANCE);
    const latestMs = receivedMs + ((atMs - askedMs) * this.#speed) / (1 - TOLERANCE);
    this.#around.judge.check(this.era, atMs, earliestMs - atMs, latestMs - atMs);
    const halfUs = Math.ceil((latestMs - earliestMs) * 500) + 2;
    return `${this.era},${Math.round((earliestMs + latestMs) * 500)},${halfUs},${halfUs}`;
  }
}
