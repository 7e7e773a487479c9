/** Turns the entries of `nodes` into boards, and loads the files that they name. */
import { isAbsolute, join } from "node:path";
import { formatDuration } from "../../input/duration.js";
import { blameOn, type KeyPath, refuse } from "../../input/problem.js";
import { chipOf } from "../../toolchain/boards/chips.js";
import { findProfile } from "../../toolchain/boards/profiles.js";
import { buildLuaScript, isLua } from "./lua-apps.js";
import { worstCase } from "../physics/rate.js";
import type { Trace } from "../physics/trace.js";
import { resolveExpectations } from "./expectations.js";
import { type Hardware, resolveHardware } from "./hardware.js";
import { RATE_PPM_MAX } from "./limits.js";
import { namesOf } from "./roster.js";
import type { ParsedNode, ParsedScenario } from "./schema.js";
import { describeMisfit } from "./trace-rating.js";
import type { ScenarioNode } from "./types.js";

type Scripts = Pick<ScenarioNode, "app" | "stubs">;

export async function resolveNodes(
  { nodes: entries, duration: durationMs }: ParsedScenario,
  baseDir: string,
): Promise<ScenarioNode[]> {
  const locate = (file: string): string => (isAbsolute(file) ? file : join(baseDir, file));
  const traces = new Map<string, Trace>();
  const scripts = new Map<string, Scripts>();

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

  async function scriptsOf(entry: ParsedNode, path: KeyPath): Promise<Scripts> {
    const [appFile, stubsFile] = [entry.app, entry.stubs].map((file) => file && locate(file));
    if (!appFile && !stubsFile) return {};
    if (isLua({ profile: findProfile(entry.board) })) {
      if (stubsFile) refuse([...path, "stubs"], `${entry.board} takes no stubs`);
      return {
        app: await blameOn([...path, "app"], () => buildLuaScript(appFile as string)),
      };
    }
    const key = JSON.stringify([appFile, stubsFile]);
    const built = scripts.get(key) ?? (await buildScripts(appFile, stubsFile, path));
    scripts.set(key, built);
    return built;
  }

  const nodes: ScenarioNode[] = [];
  for (const [index, entry] of entries.entries()) {
    const path = ["nodes", index];
    const profile = findProfile(entry.board);
    if (entry.bluetooth && chipOf(profile).family !== "ESP32") {
      refuse([...path, "bluetooth"], `${profile.name} has no Bluetooth`);
    }
    const trace = await traceOf(entry, path);
    const rating = { ...profile.rating, ...entry.rating };
    const misfit = trace && describeMisfit(trace, rating, durationMs);
    if (misfit) refuse([...path, "trace"], misfit);
    const hardware = resolveHardware(entry, profile, trace);
    checkRates(hardware, durationMs, [...path, "oscillator"]);
    const shared = {
      profile,
      rating,
      ...(await scriptsOf(entry, path)),
      tracePath: entry.trace && locate(entry.trace),
      config: entry.config,
      bluetooth: entry.bluetooth,
      ...hardware,
      handlerTimeMs: entry.handlerTime,
      expect: resolveExpectations(entry.expect),
    };
    nodes.push(...namesOf(entry).map((id) => ({ id, ...shared })));
  }
  return nodes;
}

async function buildScripts(
  appFile: string | undefined,
  stubsFile: string | undefined,
  path: KeyPath,
): Promise<Scripts> {
  // The compilers take longer to load than a short run takes.
  const { buildStubbedApp, buildStubs } = await import("./scripts.js");
  const built: Scripts = {};
  if (stubsFile) built.stubs = await blameOn([...path, "stubs"], () => buildStubs(stubsFile));
  if (appFile)
    built.app = await blameOn([...path, "app"], () => buildStubbedApp(appFile, built.stubs));
  return built;
}

function checkRates(hardware: Hardware, durationMs: number, path: KeyPath): void {
  for (const { rate } of [hardware.oscillator, hardware.sleepOscillator]) {
    if (rate.kind === "model" && worstCase(rate, durationMs).tolerancePpm > RATE_PPM_MAX) {
      refuse(path, `Its terms can add up to more than the limit of ${RATE_PPM_MAX} ppm`);
    }
  }
}
