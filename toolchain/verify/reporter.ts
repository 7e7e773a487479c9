/** Sends a run to the dashboard, through whichever broker the bench uses. */
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { connectAsync, ErrorWithReasonCode, type MqttClient } from "mqtt";
import {
  VERIFY_FORMAT,
  VERIFY_LIMITS,
  VERIFY_TOPIC,
  type VerifyReport,
} from "../../firmware/core/verify-wire.js";
import type { Bench } from "../bench/types.js";
import type { Login } from "../flash/console/platform.js";
import { listed, type PairTally, type Tally } from "./tally.js";

const BROKER_TIMEOUT_MS = 3000;
const REPORT_PERIOD_MS = 1000;

type Limits = Pick<VerifyReport, "maxSkewMs" | "durationMs">;

/** A run without `failures` is still going. */
export function buildReport(
  limits: Limits,
  tally: Tally,
  failures?: { message: string }[],
): VerifyReport {
  const verdict = failures?.length ? "failed" : "passed";
  const isFailing = ({ worstMs, disjoint }: PairTally): boolean =>
    disjoint > 0 || Math.abs(worstMs) > limits.maxSkewMs;
  const pairs = tally.pairs();
  const otherPairs = pairs
    .slice(VERIFY_LIMITS.pairs)
    .sort((x, y) => Number(isFailing(y)) - Number(isFailing(x)))
    .slice(0, VERIFY_LIMITS.otherPairs)
    .map(listed);
  const report: VerifyReport = {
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
    otherPairs,
    totals: {
      pairs: pairs.length,
      failingPairs: pairs.filter(isFailing).length,
      failures: failures?.length ?? 0,
    },
  };
  // The gateway would drop a larger one whole.
  let excessBytes = Buffer.byteLength(JSON.stringify(report)) - VERIFY_LIMITS.bytes;
  while (excessBytes > 0 && otherPairs.length > 0)
    excessBytes -= JSON.stringify(otherPairs.pop()).length;
  return report;
}

/**
 * It speaks from before the first board is opened, so that no way of failing leaves an earlier
 * verdict on show. The measurement does not depend on it, so its troubles are only warnings.
 */
export class Reporter {
  #client: MqttClient | undefined;
  #connecting: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #hasWarned = false;
  readonly #topic: string;

  /** The logins are tried in turn. */
  constructor(
    private readonly bench: Bench,
    senderId: string,
    private readonly logins: Login[],
    private readonly warn: (text: string) => void,
  ) {
    this.#topic = bench.prefix + VERIFY_TOPIC + senderId;
  }

  async start(soFar: () => VerifyReport): Promise<void> {
    const send = async (): Promise<void> => {
      await this.#connect();
      if (this.#timer) this.#client?.publish(this.#topic, JSON.stringify(soFar()), () => {});
    };
    this.#timer = setInterval(send, REPORT_PERIOD_MS);
    await send();
  }

  async finish(report: VerifyReport): Promise<void> {
    clearInterval(this.#timer);
    this.#timer = undefined;
    await this.#connect();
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

  #connect(): Promise<void> {
    return (this.#connecting ??= this.#logIn());
  }

  /** The client id is not the board's, which it would evict. */
  async #logIn(): Promise<void> {
    const clientId = `verify-${randomBytes(6).toString("hex")}`;
    const options = { clientId, connectTimeout: BROKER_TIMEOUT_MS, queueQoSZero: false };
    let cause = "";
    for (const login of this.logins) {
      try {
        this.#client = await connectAsync(this.bench.broker, { ...login, ...options }, false);
        // It reconnects by itself, and the next report holds all that was lost.
        return void this.#client.on("error", () => {});
      } catch (error) {
        cause ||= (error as Error).message;
        if (error instanceof ErrorWithReasonCode) continue;
        // A broker that is down may come up while the boards wait for it.
        this.#connecting = undefined;
        break;
      }
    }
    if (!this.#hasWarned) this.#warnUncharted(cause || "no connection");
    this.#hasWarned = true;
  }

  #warnUncharted(cause: string): void {
    this.warn(
      `The dashboard may not show this run (${this.bench.broker}: ${cause}). Check the broker, and --data or DRIFTLOCK_MQTT_PASSWORD.`,
    );
  }
}
