/** Follows one board's row on `<prefix>/status/<id>`. */
import { randomBytes } from "node:crypto";
import { connectAsync, ErrorWithReasonCode } from "mqtt";
import { z } from "zod";
import { LEAVE_TOPIC, RESTART_NOTICE, STATUS_TOPIC } from "../../firmware/core/wire.js";
import type { Bench } from "../bench/types.js";
import { FlashFailure } from "./console/failure.js";
import type { Login } from "./console/platform.js";

const CONNECT_TIMEOUT_MS = 5000;

const ROW = z.object({
  status: z.string(),
  online: z.boolean(),
  errorBoundMs: z.number().nullish(),
  errorBoundUntilMs: z.number().nullish(),
  lastHeardMs: z.number(),
  conditionSinceMs: z.number(),
  diagnoses: z.array(z.string()).optional(),
  lastError: z.string().nullish(),
  clash: z.boolean().optional(),
  asleepUntilMs: z.number().nullish(),
});

/** `takenAtMs` is this process's `performance.now()`. The other times are the gateway's. */
export type Row = z.infer<typeof ROW> & { takenAtMs: number };

export interface StatusWatch {
  /** The latest, unless the caller has since cleared it. */
  row?: Row;
  /** Tells the gateway that the next boot is no crash. */
  announceRestart(): void;
  close(): void;
}

export function loginRefused({ broker, username }: Bench, who: string): FlashFailure {
  return new FlashFailure(
    `${broker} refused the login of ${who}.`,
    username === undefined
      ? "Give the --data folder that the gateway runs on."
      : "Check the username and DRIFTLOCK_MQTT_PASSWORD.",
  );
}

/** It uses the board's login, which that proves, under a client id that cannot evict the board. */
export async function watchStatus(
  bench: Bench,
  id: string,
  login: Login,
  isPeer: boolean,
): Promise<StatusWatch> {
  const clientId = `flash-${randomBytes(6).toString("hex")}`;
  const options = { ...login, clientId, connectTimeout: CONNECT_TIMEOUT_MS };
  const client = await connectAsync(bench.broker, options, false).catch((error) => {
    if (error instanceof ErrorWithReasonCode) throw loginRefused(bench, id);
    throw new FlashFailure(
      `The ${isPeer ? "broker" : "gateway"} is unreachable at ${bench.broker} (${error.code ?? error.message}).`,
      `Start ${isPeer ? "it" : "`driftlock gateway`"} and check the address, or flash without it by --no-wait.`,
    );
  });
  const watch: StatusWatch = {
    announceRestart() {
      if (!isPeer) client.publish(bench.prefix + LEAVE_TOPIC + id, RESTART_NOTICE);
    },
    close: () => void client.end(true),
  };
  // It reconnects by itself, and the wait has a deadline.
  client.on("error", () => {});
  client.on("message", (_topic, payload, { retain }) => {
    const row = parseRow(String(payload));
    if (row && !retain) watch.row = row;
  });
  if (isPeer) return watch;
  const topic = bench.prefix + STATUS_TOPIC + id;
  await client.subscribeAsync(topic).catch(() => {
    watch.close();
    throw new FlashFailure(
      `${bench.broker} does not let ${id} read ${topic}.`,
      "Allow it, or use --no-wait.",
    );
  });
  return watch;
}

function parseRow(text: string): Row | undefined {
  try {
    return { ...ROW.parse(JSON.parse(text)), takenAtMs: performance.now() };
  } catch {
    return undefined;
  }
}
