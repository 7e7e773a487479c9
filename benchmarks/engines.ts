/**
 * Runs scenarios whole on both engines, as `driftlock sim` does. Exits 1 if a verdict differs, or if
 * the interpreter misses its target for speed. Names on the command line choose among them.
 */
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { failuresOf } from "../sim/results/failure.js";
import type { RunResult } from "../sim/results/result.js";
import { bundledScenarios } from "../sim/scenario/bundled.js";
import { packagePath } from "../toolchain/package-path.js";
import { printProblems } from "./rig/report.js";

const FLEET = "eight-boards";
const FLEET_CPU_S_MAX = 60;
const TICKS_PER_S = 100;

const { ESPRUINO_BIN } = process.env;
if (!ESPRUINO_BIN) throw new Error("Set ESPRUINO_BIN to Espruino's Linux build");

const folder = mkdtempSync(join(tmpdir(), "driftlock-engines-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const fleetPath = join(folder, "scenario.json");
writeFileSync(fleetPath, JSON.stringify({ duration: "1h", nodes: [{ id: "board", count: 8 }] }));

/** Of every process that has ended under this one, however far down. */
function childrenCpuS(): number {
  const fields = readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ");
  return (Number(fields[13]) + Number(fields[14])) / TICKS_PER_S;
}

function measure(
  path: string,
  ...words: string[]
): { verdict: string; cpuS: number; peak: number } {
  const beforeS = childrenCpuS();
  const command = [packagePath("dist/cli/main.js"), "sim", path, "--json", ...words];
  const { stdout, stderr } = spawnSync(process.execPath, command, { encoding: "utf8" });
  if (stdout === "") throw new Error(`${path} did not run: ${stderr}`);
  const result: RunResult = JSON.parse(stdout);
  return {
    verdict: [...new Set(failuresOf(result).map(({ kind }) => kind))].sort().join() || "PASS",
    cpuS: childrenCpuS() - beforeS,
    peak: Math.max(...result.nodes.map(({ variablesPeak }) => variablesPeak ?? 0)),
  };
}

const examples = readdirSync(packagePath("examples"))
  .map((name) => ({ name, path: packagePath("examples", name, "scenario.yaml") }))
  .filter(({ path }) => existsSync(path));
const chosen = process.argv.slice(2);
const problems: string[] = [];
for (const { name, path } of [
  { name: FLEET, path: fleetPath },
  ...examples,
  ...bundledScenarios(),
]) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  const both = [measure(path), measure(path, "--interpreter", ESPRUINO_BIN)];
  const [emulated, real] = both.map(
    ({ verdict, cpuS, peak }) => `${verdict}, ${cpuS.toFixed(1)} CPU s, ${peak} variables`,
  );
  console.log(`${name}: ${emulated}. On the interpreter: ${real}`);
  if (both[0].verdict !== both[1].verdict) problems.push(`The engines disagree on ${name}`);
  if (name === FLEET && both[1].cpuS > FLEET_CPU_S_MAX) {
    problems.push(`Eight boards for an hour took more than ${FLEET_CPU_S_MAX} CPU s`);
  }
}
printProblems(problems);
