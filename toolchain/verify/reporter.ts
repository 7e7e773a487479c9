/** Sends a run to the dashboard, through whichever broker the bench uses. */
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { connectAsync, type MqttClient } from "mqtt";
import {
  VERIFY_FORMAT,
  VERIFY_LIMITS,
  VERIFY_TOPIC,
  type VerifyReport,
} from "../../firmware/core/verify-wire.js";
import type { Bench } from "../bench/types.js";
import type { Login } from "../flash/console/platform.js";
import type { Tally } from "./tally.js";
import type { Failure } from "./verdict.js";

const BROKER_TIMEOUT_MS = 3000;

type Limits = Pick<VerifyReport, "maxSkewMs" | "durationMs">;

/** A run without `failures` is still going. */
export function buildReport(limits: Limits, tally: Tally, failures?: Failure[]): VerifyReport {
  const verdict = failures?.length ? "failed" : "passed";
  return {
    format: VERIFY_FORMAT,
    state: failures ? verdict : "running",
    maxSkewMs: limits.maxSkewMs,
    durationMs: limits.durationMs,
    pulses: tally.pulses,
    matched: tally.matched,
    failures: (failures ?? [])
      .slice(0, VERIFY_LIMITS.failures)
      .map(({ message }) => message.slice(0, VERIFY_LIMITS.failureCharacters)),
    ...tally.chart(),
  };
}

/** The measurement does not depend on it, so its troubles are only warnings. */
export class Reporter {
  #client: MqttClient | undefined;
  readonly #topic: string;

  constructor(
    private readonly bench: Bench,
    senderId: string,
    private readonly warn: (text: string) => void,
  ) {
    this.#topic = bench.prefix + VERIFY_TOPIC + senderId;
  }

  /** The login is a board's, under a client id that cannot evict the board. */
  async connect(login: Login): Promise<void> {
    const clientId = `verify-${randomBytes(6).toString("hex")}`;
    const options = { ...login, clientId, connectTimeout: BROKER_TIMEOUT_MS, queueQoSZero: false };
    try {
      this.#client = await connectAsync(this.bench.broker, options, false);
      // It reconnects by itself, and the next report holds all that was lost.
      this.#client.on("error", () => {});
    } catch (error) {
      this.#warnUncharted((error as Error).message || "no connection");
    }
  }

  send(report: VerifyReport): void {
    this.#client?.publish(this.#topic, JSON.stringify(report), () => {});
  }

  async finish(report: VerifyReport): Promise<void> {
    const client = this.#client;
    if (!client) return;
    const sent = client.publishAsync(this.#topic, JSON.stringify(report), { qos: 1 });
    const isSent = await Promise.race([
      sent.then(() => true).catch(() => false),
      sleep(BROKER_TIMEOUT_MS, false, { ref: false }),
    ]);
    if (!isSent) this.#warnUncharted(`${this.#topic} was not taken`);
    await client.endAsync(!isSent);
  }

  #warnUncharted(cause: string): void {
    this.warn(
      `The dashboard will not show the result (${this.bench.broker}: ${cause}). Check the broker, and --data or DRIFTLOCK_MQTT_PASSWORD.`,
    );
  }
}
