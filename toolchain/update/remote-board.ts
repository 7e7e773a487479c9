/** One board at the far end of the broker: its row, and a sender run in real time. */
import { setTimeout as sleep } from "node:timers/promises";
import type { MqttClient } from "mqtt";
import { z } from "zod";
import { APP_TOPIC, ASK_ROW_TOPIC, DESK_TOPIC, STATUS_TOPIC } from "../../firmware/core/wire.js";
import type { Outgoing, Sender } from "./sender.js";

const TICK_MS = 100;
/** The gateway publishes rows four times a second. */
const ROW_MS_MAX = 2000;
const CLEARING_MS_MAX = 2000;

const ROW = z.object({
  condition: z.string(),
  online: z.boolean(),
  asleepUntilMs: z.number().nullable(),
  diagnoses: z.array(z.string()),
  app: z.string().nullish(),
  /** Null for a board that does not say, as one of an earlier release does not. */
  appErrors: z.number().nullish(),
  lastError: z.string().nullish(),
});
export type Row = z.infer<typeof ROW>;

export class RemoteBoard {
  /** Undefined if the gateway does not know the board, or is not running. */
  row: Row | undefined;
  sender: Sender | undefined;
  #rowCount = 0;
  #clearing: Promise<unknown> | undefined;

  constructor(
    readonly id: string,
    private readonly client: MqttClient,
    private readonly prefix: string,
  ) {}

  get isAsleep(): boolean {
    return this.client.connected && this.row?.condition === "asleep";
  }

  takeRow(text: string): void {
    const [wasAsleep, wakeMs] = [this.isAsleep, this.row?.asleepUntilMs];
    try {
      this.row = ROW.parse(JSON.parse(text));
    } catch {
      return;
    }
    this.#rowCount++;
    // A short wake may fall between two rows.
    if (this.isAsleep !== wasAsleep || this.row.asleepUntilMs !== wakeMs) this.noteSleep();
  }

  noteSleep(): void {
    this.act((sender, nowMs) => sender.noteAsleep(this.isAsleep, nowMs));
  }

  async refreshRow(): Promise<void> {
    const [count, endMs] = [this.#rowCount, performance.now() + ROW_MS_MAX];
    this.client.publish(this.prefix + ASK_ROW_TOPIC + this.id, "", () => {});
    while (this.#rowCount === count && performance.now() < endMs) await sleep(TICK_MS);
  }

  /** Publishes what the sender returns. */
  act(call: (sender: Sender, nowMs: number) => Outgoing[]): void {
    const topic = this.prefix + DESK_TOPIC + this.id;
    for (const { payload, retain } of this.sender ? call(this.sender, performance.now()) : []) {
      // The sender repeats all but its last message, which must reach the broker before the command ends.
      const qos = payload === "" ? 1 : 0;
      const sent = this.client.publishAsync(topic, Buffer.from(payload, "latin1"), { qos, retain });
      this.#clearing = sent.catch(() => {});
    }
  }

  /** Until the sender has its outcome, or waits for its turn. */
  async run(onTick: () => void): Promise<void> {
    const sender = this.sender as Sender;
    for (;;) {
      this.act((_, nowMs) => sender.tick(nowMs));
      if (sender.outcome) break;
      onTick();
      if (sender.progress.phase === "ready") return;
      await sleep(TICK_MS);
    }
    await Promise.race([this.#clearing, sleep(CLEARING_MS_MAX, undefined, { ref: false })]);
  }
}

/** Each has its row, if the gateway has one. */
export async function followBoards(
  client: MqttClient,
  prefix: string,
  ids: string[],
): Promise<RemoteBoard[]> {
  const boards = new Map(ids.map((id) => [id, new RemoteBoard(id, client, prefix)]));
  client.on("message", (topic, payload, { retain }) => {
    const board = boards.get(topic.slice(topic.lastIndexOf("/") + 1));
    if (retain || !board) return;
    if (topic === prefix + STATUS_TOPIC + board.id) board.takeRow(String(payload));
    else board.act((sender, nowMs) => sender.take(payload.toString("latin1"), nowMs));
  });
  // With no broker, nobody can tell that a board is only asleep.
  for (const event of ["close", "connect"] as const) {
    client.on(event, () => boards.forEach((board) => board.noteSleep()));
  }
  // A login may hold only so many filters.
  const filters = [APP_TOPIC, STATUS_TOPIC].map(
    (kind) => prefix + kind + (ids.length === 1 ? ids[0] : "+"),
  );
  await client.subscribeAsync(filters).catch(() => {
    throw new Error(`The broker does not let this login read ${filters.join(" and ")}.`);
  });
  await Promise.all([...boards.values()].map((board) => board.refreshRow()));
  return [...boards.values()];
}
