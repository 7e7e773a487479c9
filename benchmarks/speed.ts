/** Times `driftlock sim` as a whole process, and weighs it. Exits 1 when a target is missed. */
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../toolchain/package-path.js";
import { printColumns, printProblems } from "./rig/report.js";

interface Cost {
  "CPU s": number;
  "wall s": number;
  "board-s per CPU s": number;
  "peak MB": number;
}

const CHRONY_RATE_QUOTED = 130_000;
const RATE_MIN = 400_000;
const LARGE_FLEET_SHARE_MIN = 0.7;
const MEGABYTES_MAX = 1000;

/** It covers every thread of the process, V8's compiler and collector included. */
const REPORT_USAGE = `data:text/javascript,process.on("exit", () =>
  console.error(JSON.stringify(process.resourceUsage())))`;

const folder = mkdtempSync(join(tmpdir(), "driftlock-speed-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

function measure(count: number, hours: number, app?: string): Cost {
  const path = join(folder, "scenario.json");
  const nodes = [{ id: "board", count, app }];
  writeFileSync(path, JSON.stringify({ duration: `${hours}h`, nodes }));
  console.error(`${count} boards for ${hours} h`);
  const command = [
    "--import",
    REPORT_USAGE,
    packagePath("dist/cli/main.js"),
    "sim",
    path,
    "--json",
  ];
  const startMs = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { encoding: "utf8" });
  const wallS = (performance.now() - startMs) / 1000;
  if (status !== 0) throw new Error(`The run failed: ${stderr}${stdout.slice(0, 1000)}`);
  const usage: NodeJS.ResourceUsage = JSON.parse(stderr.slice(stderr.lastIndexOf("{")));
  const cpuS = (usage.userCPUTime + usage.systemCPUTime) / 1e6;
  return {
    "CPU s": cpuS,
    "wall s": wallS,
    "board-s per CPU s": Math.round((count * hours * 3600) / cpuS),
    "peak MB": Math.round(usage.maxRSS / 1024),
  };
}

const rateOf = (cost: Cost): number => cost["board-s per CPU s"];

// The shortest run suffers most from other work on the machine, so it is the median of three.
const [, small] = [1, 2, 3].map(() => measure(100, 4)).sort((a, b) => rateOf(a) - rateOf(b));
const large = measure(1000, 4);
const long = measure(100, 28);
printColumns({
  "100 boards, 4 h": small,
  "1,000, 4 h": large,
  "100, 28 h": long,
  "50 blinking, 24 h": measure(50, 24, packagePath("examples/blink/app.js")),
  "chrony, 100 (quoted)": { "board-s per CPU s": CHRONY_RATE_QUOTED },
});
const share = rateOf(large) / rateOf(small);
console.log(`1,000 boards run at ${Math.round(100 * share)}% of the rate of 100.`);
console.log("chrony's figure, under clknetsim, is quoted and not measured here.");

const targets: [isMet: boolean, target: string][] = [
  [rateOf(small) >= RATE_MIN, `${RATE_MIN} board-seconds a second with 100 boards`],
  [share >= LARGE_FLEET_SHARE_MIN, `${100 * LARGE_FLEET_SHARE_MIN}% of that with 1,000`],
  [large["peak MB"] < MEGABYTES_MAX, `1,000 boards in under ${MEGABYTES_MAX} MB`],
];
printProblems(targets.filter(([isMet]) => !isMet).map(([, target]) => `Missed: ${target}`));
