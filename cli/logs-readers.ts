/** The two ways to a board's console: a running gateway's HTTP, or the broker itself. */
import { z } from "zod";
import { APP_TOPIC, DESK_TOPIC, STATUS_TOPIC } from "../firmware/core/wire.js";
import { Logins } from "../gateway/data-folder/credentials.js";
import { type ConsolePage, type ConsoleRow, Consoles } from "../gateway/services/fleet/consoles.js";
import { parseJson } from "../gateway/services/json.js";
import { InputError } from "../input/input-error.js";
import { didYouMean } from "../input/nearest.js";
import { connectAsOperator, type OperatorSite } from "./operator.js";
import { type AddressOptions, RunningGateway } from "./running-gateway.js";

export interface ConsoleReader {
  read(after: string): Promise<ConsolePage>;
  close(): void;
}

const PAGE = z.object({
  state: z.enum(["asking", "following", "away", "unable"]),
  notice: z.string(),
  entries: z.array(
    z.object({ atMs: z.number(), kind: z.enum(["line", "error", "note"]), text: z.string() }),
  ),
  next: z.string(),
});
const ROW = z.object({
  condition: z.string(),
  appErrors: z.number().nullish(),
  lastError: z.string().nullish(),
  lastErrorMs: z.number().nullish(),
});

export function readThroughGateway(id: string, options: AddressOptions): ConsoleReader {
  const gateway = new RunningGateway(options);
  return {
    async read(after) {
      const response = await gateway.ask(`/api/console?${new URLSearchParams({ id, after })}`);
      if (response.status === 503) throw new Error((await response.text()).trim());
      if (response.status !== 404) return gateway.bodyOf(response, PAGE);
      if (!(await response.text()).includes(`"${id}"`)) {
        throw new Error("The gateway is of an earlier release, which has no consoles. Upgrade it.");
      }
      const ids = (await gateway.get("/api/nodes", z.array(z.object({ id: z.string() })))).map(
        (row) => row.id,
      );
      throw new InputError(
        `The gateway knows no board "${id}".${didYouMean(id, ids)} \`driftlock status\` lists them.`,
      );
    },
    close() {},
  };
}

export async function readThroughBroker(id: string, site: OperatorSite): Promise<ConsoleReader> {
  const { broker, prefix, data, username } = site;
  const client = await connectAsOperator(site);
  const close = (): void => void client.end(true);
  let row: ConsoleRow | undefined;
  const consoles = new Consoles({
    send: (_id, payload) => client.publish(prefix + DESK_TOPIC + id, payload, () => {}),
    row: () => row,
    monotonicMs: () => performance.now(),
    nowMs: () => Date.now(),
  });
  client.on("message", (topic, payload, { retain }) => {
    if (retain) return;
    if (topic === prefix + APP_TOPIC + id) consoles.take(id, String(payload));
    else row = ROW.safeParse(parseJson(String(payload))).data as ConsoleRow | undefined;
  });
  try {
    if (username === undefined && !new Logins(data, prefix).has(id)) {
      throw new InputError(`"${id}" has no login in ${data}, so it is no board of this gateway.`);
    }
    const topics = [APP_TOPIC, STATUS_TOPIC].map((kind) => prefix + kind + id);
    await client.subscribeAsync(topics).catch(() => {
      throw new Error(`${broker} does not let this login read ${topics.join(" and ")}.`);
    });
  } catch (error) {
    close();
    throw error;
  }
  return {
    async read(after) {
      const page = client.connected ? consoles.read(id, after) : undefined;
      if (page !== undefined) return page;
      throw new Error(`The connection to ${broker} is lost.`);
    },
    close,
  };
}
