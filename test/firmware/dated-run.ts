import { join } from "node:path";
import { simulate } from "../../sim/campaign/simulate.js";
import type { PublishRecord } from "../../sim/results/result.js";
import { resolveScenario } from "../../sim/scenario/resolve.js";
import { temporaryFolder } from "../support/espruino.js";

export interface Platform {
  board: string;
  interpreter?: string;
  id?: string;
}

/** Builds the app as a user's. Each of its lines is given after the true time, in UTC to the second. */
export async function runBuilt(
  { board, interpreter, id = "a" }: Platform,
  code: string,
  scenario: object,
  others: object[] = [],
) {
  const name = board === "NODEMCU_LUA" ? "app.lua" : "app.js";
  const app = join(temporaryFolder({ [name]: code }), name);
  const resolved = await resolveScenario({
    nodes: [{ id, board, app }, ...others],
    ...scenario,
  });
  const lines: string[] = [];
  const warnings: string[] = [];
  const published: PublishRecord[] = [];
  const { violations, nodes } = simulate(
    { ...resolved, interpreter },
    {
      wantsPeak: board === "ESP8266_4MB",
      onLog(record) {
        if ("topic" in record && !record.lost) published.push(record);
        if (!("text" in record)) return;
        const time = new Date(Math.round(record.atMs / 1000) * 1000).toISOString().slice(5, 19);
        if (record.text.startsWith("driftlock:")) warnings.push(record.text);
        else lines.push(`${time} ${record.text}`);
      },
    },
  );
  const errors = violations.map(({ message }) => message);
  return { lines, warnings, errors, published, variablesPeak: nodes[0].variablesPeak };
}
