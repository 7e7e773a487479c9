/** The surroundings of one emulated board, and a desk, in virtual time. Power and messages are a test's to cut. */
import type { Backend, Connection, ConnectionListener } from "../../sim/boards/backend.js";
import { encodePublish, PacketReader } from "../../sim/engine/mqtt.js";
import type { StorageFile } from "../../toolchain/install/installer.js";
import { type Outgoing, Sender, type SenderJob } from "../../toolchain/update/sender.js";
import { LEG_MS, Site } from "./espruino/scripted-site.js";
import { KEY, STEADY_MS, SYNC_MS } from "./espruino/update/files.js";

export const FLASH_COUNTER = 100;
const BOOT_MS = 300;
const TICK_MS = 250;
export const DESK = "driftlock/desk/lamp0001";

export abstract class DeskRig implements Backend {
  abstract readonly board: {
    storage: { files: Map<string, string> };
    boot(isOwnWake: boolean): void;
    powerOff(): void;
  };
  readonly site = new Site();
  readonly lines: string[] = [];
  readonly failures: string[] = [];
  /** What the desk has sent, and what the board has. */
  readonly sent: string[] = [];
  readonly heard: string[] = [];
  boots = 0;
  writes = 0;
  /** The power goes in these writes, counted from 1, with this share of each made. */
  cuts = new Map<number, number>();
  /** What arrives in place of a message, either way. Undefined is nothing. */
  carry: (payload: string) => string | undefined = (payload) => payload;
  private sender: Sender | undefined;
  private counter = FLASH_COUNTER;
  private alarm: object | undefined;
  private isDying = false;

  constructor() {
    this.site.broker.subscribe("driftlock/app/+", {
      deliver: ({ payload }) => {
        if (!payload.startsWith("u")) return;
        this.heard.push(payload);
        const carried = this.carry(payload);
        if (carried && this.sender) this.send(this.sender.take(carried, this.rawMs()));
      },
    });
  }

  get files(): Map<string, string> {
    return this.board.storage.files;
  }

  /** Without `changed`, a rollback. It ends early, as if the desk had died, once `isGone`. */
  update(changed?: StorageFile[], isGone = () => false, job: Partial<SenderJob> = {}) {
    const sender = (this.sender = new Sender({
      key: KEY,
      nextCounter: (least) => (this.counter = Math.max(this.counter, least) + 1),
      planFor: changed && (() => ({ changed, unchanged: [] })),
      syncMs: SYNC_MS,
      steadyMs: STEADY_MS,
      ...job,
    }));
    while (!sender.outcome && !isGone()) {
      this.send(sender.tick(this.rawMs()));
      for (let ms = 0; ms < TICK_MS && !isGone(); ms += LEG_MS) this.site.run(LEG_MS);
    }
    this.sender = undefined;
    return sender.outcome;
  }

  cutPower(): void {
    this.board.powerOff();
    this.site.queue.after(BOOT_MS, () => this.start(false));
  }

  restartWith(stored: Map<string, string>): void {
    this.files.clear();
    for (const [name, text] of stored) this.files.set(name, text);
    this.cutPower();
    this.site.run(1000);
  }

  private send(messages: Outgoing[]): void {
    for (const { payload, retain } of messages) {
      if (payload) this.sent.push(payload);
      const carried = payload && this.carry(payload);
      if (carried !== undefined) this.site.publish(DESK, carried, retain);
    }
  }

  protected start(isOwnWake: boolean): void {
    this.boots++;
    this.isDying = false;
    this.board.boot(isOwnWake);
  }

  rawMs(): number {
    return this.site.queue.nowMs;
  }

  setAlarm(atRawMs: number, ring: () => void): void {
    const alarm = (this.alarm = {});
    if (atRawMs === Infinity) return;
    const waitMs = Math.max(atRawMs - this.rawMs(), 0) + 1e-6;
    this.site.queue.after(waitMs, () => alarm === this.alarm && ring());
  }

  connect(_host: string, _port: number, listener: ConnectionListener): Connection {
    const { queue, broker } = this.site;
    let isOpen = true;
    const down = (arrive: () => void) => queue.after(LEG_MS, () => isOpen && arrive());
    const send = (bytes: string) => down(() => listener.received(bytes));
    const session = broker.accept({
      send,
      deliver: (...delivery) => send(encodePublish(...delivery)),
      close: () => down(() => listener.closed()),
    });
    down(() => listener.opened());
    const reader = new PacketReader();
    return {
      write: (bytes) => {
        if (this.isDying) return;
        queue.after(LEG_MS, () => {
          for (const packet of reader.read(bytes)) broker.receive(session, packet, { sentMs: 0 });
        });
      },
      end: () => queue.after(LEG_MS, () => broker.drop(session)),
      abandon: () => (isOpen = false),
    };
  }

  sendDatagram(host: string, _text: string, onAnswer: (text: string, from: string) => void): void {
    this.site.queue.after(LEG_MS, () => onAnswer("1", host));
  }

  tearsWrite(): number | undefined {
    const share = this.cuts.get(++this.writes);
    if (share !== undefined) {
      this.isDying = true;
      this.site.queue.after(0, () => this.cutPower());
    }
    return share;
  }

  sleep(sleepMs: number): void {
    // A board that hangs is reset by its watchdog.
    const isStuck = sleepMs === Infinity;
    if (this.isDying) return;
    this.site.queue.after(isStuck ? BOOT_MS : BOOT_MS + sleepMs, () => this.start(!isStuck));
  }

  log(text: string): void {
    if (!this.isDying) this.lines.push(text);
  }

  fail(message: string): void {
    if (!this.isDying) this.failures.push(message);
  }

  outOfMemory(message: string): void {
    this.fail(message);
  }
}
