/** Turns the entries of `nodes` into boards, and loads the files that they name. */
import { isAbsolute, join } from "node:path";
import { findProfile } from "../../firmware/toolchain/profiles.js";
import { worstCase } from "../physics/rate.js";
import type { Trace } from "../physics/trace.js";
import { formatDuration } from "./duration.js";
import { resolveExpectations } from "./expectations.js";
import { type Hardware, resolveHardware } from "./hardware.js";
import { RATE_PPM_MAX } from "./limits.js";
import { blameOn, type KeyPath, refuse } from "./problem.js";
import { namesOf } from "./roster.js";
import type { ParsedNode, ParsedScenario } from "./schema.js";
import type { ScenarioNode, Script } from "./types.js";

export async function resolveNodes(
  { nodes: entries, duration: durationMs }: ParsedScenario,
  baseDir: string,
): Promise<ScenarioNode[]> {
  const locate = (file: string): string => (isAbsolute(file) ? file : join(baseDir, file));
  const traces = new Map<string, Trace>();
  const scripts = new Map<string, Script>();

  async function traceOf(entry: ParsedNode, path: KeyPath): Promise<Trace | undefined> {
    if (entry.trace === undefined) return undefined;
    for (const key of ["oscillator", "link"] as const) {
      if (entry[key]) refuse([...path, key], `A trace replaces the ${key}. Remove one of them`);
    }
    const file = locate(entry.trace);
    const { loadTrace } = await import("./trace-file.js");
    const trace = traces.get(file) ?? (await blameOn([...path, "trace"], () => loadTrace(file)));
    traces.set(file, trace);
    if (trace.durationMs < durationMs) {
      const [covered, needed] = [trace.durationMs, durationMs].map(formatDuration);
      refuse([...path, "trace"], `${file} covers ${covered}, but the duration is ${needed}`);
    }
    return trace;
  }

  async function scriptOf(
    written: string | undefined,
    path: KeyPath,
    extraGlobals: string[] = [],
  ): Promise<Script | undefined> {
    if (written === undefined) return undefined;
    const file = locate(written);
    const key = JSON.stringify([file, extraGlobals]);
    // The compilers take longer to load than a short run takes.
    const { buildApp } = await import("../../firmware/toolchain/app.js");
    const script = scripts.get(key) ?? {
      ...(await blameOn(path, () => buildApp(file, { extraGlobals }))),
      path: file,
    };
    scripts.set(key, script);
    return script;
  }

  const nodes: ScenarioNode[] = [];
  for (const [index, entry] of entries.entries()) {
    const path = ["nodes", index];
    const profile = findProfile(entry.board);
    const hardware = resolveHardware(entry, profile, await traceOf(entry, path));
    checkRates(hardware, durationMs, [...path, "oscillator"]);
    const stubs = await scriptOf(entry.stubs, [...path, "stubs"]);
    const shared = {
      entryId: entry.id,
      profile,
      rating: { ...profile.rating, ...entry.rating },
      stubs,
      app: await scriptOf(entry.app, [...path, "app"]),
      config: entry.config,
      ...hardware,
      handlerTimeMs: entry.handlerTime,
      expect: resolveExpectations(entry.expect),
    };
    nodes.push(...namesOf(entry).map((id) => ({ id, ...shared })));
  }
  return nodes;
}

function checkRates(hardware: Hardware, durationMs: number, path: KeyPath): void {
  for (const { rate } of [hardware.oscillator, hardware.sleepOscillator]) {
    if (rate.kind === "model" && worstCase(rate, durationMs).tolerancePpm > RATE_PPM_MAX) {
      refuse(path, `Its terms can add up to more than the limit of ${RATE_PPM_MAX} ppm`);
    }
  }
}
