/** Searches and exports of the stamped events. The history's worker finds and encodes them. */
import type { ServerResponse } from "node:http";
import { z } from "zod";
import type { Handover } from "../../firmware/core/order/wire.js";
import { ExportRefusal } from "../history/refusal.js";
import type { History } from "../history/history.js";
import type { Query } from "../history/worker.js";
import { type EventFilter, WINDOW_EVENTS_MAX } from "../services/events/event.js";
import { EXPORT_FORMATS, type ExportName } from "../services/events/export.js";
import { sendText } from "./send.js";
import { sendSlices } from "./send-in-slices.js";

export const EXPORTS_MAX = 2;
const WINDOW_EVENTS_DEFAULT = 1000;
const DAY_MS = 86_400_000;

const whole = (name: string): z.ZodType<number> => {
  const rule = `${name} must be a whole number`;
  return z
    .string(rule)
    .regex(/^\d{1,15}$/, rule)
    .transform(Number);
};

/** A date alone stands for the moment that is `intoDayMs` into it, in UTC. */
const time = (name: string, intoDayMs: number): z.ZodType<number> =>
  z.union(
    [
      z
        .string()
        .regex(/^-?\d{1,16}(\.\d+)?$/)
        .transform(Number),
      z.iso.date().transform((date) => Date.parse(date) + intoDayMs),
      z.iso.datetime({ offset: true }).transform(Date.parse),
      z.iso.datetime({ precision: -1, offset: true }).transform(Date.parse),
    ],
    `${name} must be milliseconds since 1970, a date, or a time with its zone such as 2030-01-31T19:00Z`,
  );

const FILTER = {
  label: z.string().optional(),
  node: z.array(z.string()).optional(),
  board: z.array(z.string()).optional(),
  since: time("since", 0).optional(),
  until: time("until", DAY_MS - 0.001).optional(),
  from: whole("from").optional(),
  before: whole("before").optional(),
};
const SEARCH = {
  ...FILTER,
  sort: z.enum(["arrival", "time"], "sort must be arrival or time").default("arrival"),
  take: z.enum(["oldest", "newest"], "take must be oldest or newest").optional(),
  limit: whole("limit")
    .refine((limit) => limit <= WINDOW_EVENTS_MAX, `limit must be at most ${WINDOW_EVENTS_MAX}`)
    .default(WINDOW_EVENTS_DEFAULT),
};
const PAIR = { a: whole("a"), b: whole("b").optional() };

export class EventRoutes {
  readonly #history: History;
  readonly #handovers: () => Handover[];
  #exportCount = 0;

  constructor(history: History, handovers: () => Handover[]) {
    this.#handovers = handovers;
    this.#history = history;
  }

  async sendWindow(query: URLSearchParams, response: ServerResponse): Promise<void> {
    const parsed = parse(SEARCH, query, response);
    if (parsed === undefined) return;
    const { sort, limit, take = parsed.from === undefined ? "newest" : "oldest" } = parsed;
    const search = { ...filterOf(parsed), sort, take, limit };
    await this.#answer({ format: "events", search, handovers: this.#handovers() }, response);
  }

  async sendOrder(query: URLSearchParams, response: ServerResponse): Promise<void> {
    const parsed = parse(PAIR, query, response);
    if (parsed !== undefined) await this.#answer({ format: "order", ...parsed }, response);
  }

  async sendExport(
    name: ExportName,
    query: URLSearchParams,
    response: ServerResponse,
  ): Promise<void> {
    const parsed = parse(FILTER, query, response);
    if (parsed === undefined) return;
    if (this.#exportCount >= EXPORTS_MAX) {
      return sendText(response, 503, `${EXPORTS_MAX} exports are already running`);
    }
    const { type, fileName } = EXPORT_FORMATS[name];
    const headers = {
      "Content-Type": type,
      "Content-Disposition": `attachment; filename="${fileName}"`,
    };
    this.#exportCount += 1;
    try {
      await sendSlices(response, headers, this.#history.download(name, filterOf(parsed)));
    } catch (error) {
      if (!(error instanceof ExportRefusal) || response.headersSent) throw error;
      sendText(response, error.status, error.message);
    } finally {
      this.#exportCount -= 1;
    }
  }

  async #answer(query: Query, response: ServerResponse): Promise<void> {
    const answer = await this.#history.answer(query);
    if ("status" in answer) sendText(response, answer.status, answer.message);
    else response.writeHead(200, { "Content-Type": "application/json" }).end(answer);
  }
}

/** Refuses a bad query. A misspelt filter must not read as one that everything matches. */
function parse<Shape extends z.ZodRawShape>(
  shape: Shape,
  query: URLSearchParams,
  response: ServerResponse,
): z.output<z.ZodObject<Shape>> | undefined {
  const names = [...query.keys()].filter((name) => name !== "token");
  const unknown = names.find((name) => !Object.hasOwn(shape, name));
  if (unknown !== undefined) {
    const known = Object.keys(shape).join(", ");
    return void sendText(response, 400, `There is no parameter "${unknown}". There are: ${known}`);
  }
  const valueOf = (name: string): unknown =>
    name === "node" || name === "board" ? query.getAll(name) : query.get(name);
  const parsed = z.object(shape).safeParse(Object.fromEntries(names.map((n) => [n, valueOf(n)])));
  if (!parsed.success) return void sendText(response, 400, parsed.error.issues[0].message);
  const { since, until } = parsed.data as { since?: number; until?: number };
  if (Number(since) > Number(until)) return void sendText(response, 400, "since is after until");
  return parsed.data;
}

function filterOf(parsed: z.output<z.ZodObject<typeof FILTER>>): EventFilter {
  const { label, node, board, since, until, from, before } = parsed;
  return { label, nodes: node, boards: board, sinceMs: since, untilMs: until, from, before };
}
