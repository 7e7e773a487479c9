/** The routes that history/types.ts describes. */
import type { ServerResponse } from "node:http";
import { z } from "zod";
import { BOARD_ID_RULE } from "../../firmware/core/limits.js";
import type { History } from "../history/history.js";
import type { BoardQuery } from "../history/worker.js";
import { isBoardId } from "../services/messages.js";
import { sendText } from "./send.js";

const RANGE_MS_DEFAULT = 3_600_000;
const POINTS_DEFAULT = 500;
const POINTS_MAX = 2000;
const FILE_ENDINGS = { csv: ".csv", trace: ".trace.csv" };

const time = (name: string): z.ZodType<number | undefined> =>
  z
    .string()
    .regex(/^-?\d{1,15}(\.\d+)?$/, `${name} must be milliseconds since 1970`)
    .transform(Number)
    .optional();

const ID_RULE = `id must be ${BOARD_ID_RULE}`;
const POINTS_RULE = `points must be a whole number from 1 to ${POINTS_MAX}`;
const PASS_RULE = "pass must be a whole number from 1, or last";
const PARAMETERS = z.object({
  id: z.string(ID_RULE).refine(isBoardId, ID_RULE),
  from: time("from"),
  to: time("to"),
  pass: z
    .string()
    .regex(/^([1-9]\d{0,8}|last)$/, PASS_RULE)
    .transform((text) => (text === "last" ? Infinity : Number(text)))
    .optional(),
  fit: z.stringbool("fit must be true or false").optional(),
  points: z.coerce
    .number(POINTS_RULE)
    .int(POINTS_RULE)
    .min(1, POINTS_RULE)
    .max(POINTS_MAX, POINTS_RULE)
    .default(POINTS_DEFAULT),
});

export async function sendHistory(
  history: History,
  format: BoardQuery["format"],
  parameters: URLSearchParams,
  response: ServerResponse,
): Promise<void> {
  const parsed = PARAMETERS.safeParse(Object.fromEntries(parameters));
  if (!parsed.success) return sendText(response, 400, parsed.error.issues[0].message);
  const { id, points, pass, fit, to: toMs = history.nowMs() } = parsed.data;
  const { from: fromMs = toMs - RANGE_MS_DEFAULT } = parsed.data;
  if (fromMs >= toMs) return sendText(response, 400, "from must be before to");

  const range = { id, fromMs, toMs, pass };
  const answer = await history.answer({ format, range, pointsMax: points, fits: fit });
  if ("status" in answer) return sendText(response, answer.status, answer.message);
  if (format !== "json") {
    response.setHeader(
      "Content-Disposition",
      `attachment; filename="${id}${FILE_ENDINGS[format]}"`,
    );
  }
  const type = format === "json" ? "application/json" : "text/csv; charset=utf-8";
  response.writeHead(200, { "Content-Type": type }).end(answer);
}
