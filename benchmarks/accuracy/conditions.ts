/** What the benchmark replays: a folder of traces, or the simulator's link presets. */
import { existsSync } from "node:fs";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { z } from "zod";
import type { Rating } from "../../firmware/core/api.js";
import { InputError } from "../../input/input-error.js";
import { LINK_PRESETS } from "../../sim/physics/link-presets.js";
import { describeMisfit } from "../../sim/scenario/trace-rating.js";
import type { Trace } from "../../sim/physics/trace.js";
import { resolveScenario } from "../../sim/scenario/resolve.js";
import type { Scenario } from "../../sim/scenario/types.js";

export const DEFAULT_FOLDER = fileURLToPath(new URL("traces", import.meta.url));

/** chrony's figures leave out the same time. */
const WARMUP_MS = 600_000;
const TRACE_ENDING = /(-\d+)?\.csv(\.gz)?$/i;

const positive = z.number().positive();
const chronySchema = z.object({
  rating: z.object({ tolerancePpm: positive, stabilityPpm: positive }),
  defaultRmsMs: positive,
  tunedRmsMs: positive,
  statedMaxErrorMs: positive,
});

export type ChronyFigures = z.infer<typeof chronySchema>;

export interface Condition {
  name: string;
  /** Each has one node. */
  scenarios: Scenario[];
  chrony?: ChronyFigures;
}

/** `rating` is laid over chrony.json's, or over the default board's. */
export async function loadFolder(folder: string, rating?: Partial<Rating>): Promise<Condition[]> {
  const files = await blame(folder, () => readdir(folder));
  const chronyByName = await loadChrony(join(folder, "chrony.json"));
  const conditions = new Map<string, Condition>();
  for (const file of files.filter((each) => TRACE_ENDING.test(each)).sort()) {
    const name = file.replace(TRACE_ENDING, "");
    const chrony = chronyByName?.get(name);
    if (chronyByName && !chrony) throw new InputError(`${folder}: chrony.json lacks "${name}"`);
    const condition = conditions.get(name) ?? { name, chrony, scenarios: [] };
    conditions.set(name, condition);
    const scenario = await withPlainFile(join(folder, file), (path) =>
      traceScenario(path, { ...chrony?.rating, ...rating }),
    );
    condition.scenarios.push(scenario);
  }
  if (conditions.size === 0) throw new InputError(`${folder}: No .csv or .csv.gz files`);
  return [...conditions.values()];
}

export function presetConditions(rating?: Partial<Rating>): Promise<Condition[]> {
  const links = Object.keys(LINK_PRESETS).filter((link) => link !== "ideal");
  return Promise.all(
    links.map(async (link) => {
      const scenario = await resolveScenario({
        duration: "4h",
        warmup: `${WARMUP_MS}ms`,
        nodes: [{ id: link, link, rating, handlerTime: "0s" }],
      });
      return { name: link, scenarios: [scenario] };
    }),
  );
}

async function traceScenario(trace: string, rating: Partial<Rating>): Promise<Scenario> {
  // The duration is known only once the trace is read. The id gives each trace its own draws.
  const id = basename(trace).replace(/\W/g, "_").slice(-32);
  const scenario = await resolveScenario({
    duration: "1ms",
    nodes: [{ id, trace, rating, handlerTime: "0s" }],
  });
  const [node] = scenario.nodes;
  const { durationMs } = node.link.delay as Trace;
  const misfit = describeMisfit(node.link.delay as Trace, node.rating, durationMs);
  if (misfit) throw new InputError(misfit);
  if (durationMs < WARMUP_MS + 1000 || durationMs === Infinity) {
    throw new InputError(`${trace}: Its rows must run past the warmup of ${WARMUP_MS / 1000} s`);
  }
  return { ...scenario, durationMs, warmupMs: WARMUP_MS };
}

async function withPlainFile<T>(path: string, use: (path: string) => Promise<T>): Promise<T> {
  if (!/\.gz$/i.test(path)) return use(path);
  const text = await blame(path, async () => gunzipSync(await readFile(path)));
  const scratch = await mkdtemp(join(tmpdir(), "driftlock-trace-"));
  try {
    const plainPath = join(scratch, basename(path));
    await writeFile(plainPath, text);
    return await use(plainPath);
  } finally {
    await rm(scratch, { recursive: true });
  }
}

async function loadChrony(path: string): Promise<Map<string, ChronyFigures> | undefined> {
  if (!existsSync(path)) return undefined;
  const written: unknown = await blame(path, async () => JSON.parse(await readFile(path, "utf8")));
  const { data, error } = z.record(z.string(), chronySchema).safeParse(written);
  if (error) throw new InputError(`${path}: ${z.prettifyError(error)}`);
  return new Map(Object.entries(data));
}

function blame<T>(path: string, read: () => Promise<T>): Promise<T> {
  return read().catch((error: Error) => {
    throw new InputError(`${path}: ${error.message}`);
  });
}
