/** The same programs, timed by their own `getTime()` on the real interpreter and in the simulator. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { simulate } from "../../sim/campaign/simulate.js";
import { resolveScenario } from "../../sim/scenario/resolve.js";
import type { Scenario } from "../../sim/scenario/types.js";
import { findProfile } from "../../toolchain/boards/profiles.js";
import { packagePath } from "../../toolchain/package-path.js";
import { reported, startInterpreter } from "../rig/interpreter.js";
import { type Rig, waitUntil } from "../rig/rig.js";
import type { Site } from "../rig/site.js";
import { median, quantile } from "../rig/statistics.js";

export interface Subject {
  /** The tag of each line that it prints, with a time in microseconds. */
  tags: string[];
  scenario: Scenario;
  /** For the real interpreter. */
  scripts: { inStorage: string; inRam: string };
}

const PICO_TURN_US = 458;
const REFERENCE_TURNS = 50;
/** As a user types it at the console. The Pico's loop had two float statements too. */
const REFERENCE = `function referenceLoop() {
  for (var i = 0; i < ${REFERENCE_TURNS}; i++) {
    x = (x * 1.0001 + y) / 2.5;
    y = (y + x * 0.25) / 1.5 + 0.5;
  }
}
var x = 0.5, y = 0.25;`;

const READ_QUEUED = `function readQueuedS() {
  return require("fs").readFileSync("/proc/thread-self/schedstat").split(" ")[1] / 1e9;
}`;

function timing(tag: string, name: string): string {
  return `for (var round = 0; round < 40; round++) {
    var startS = getTime();
    ${name}();
    console.log(${JSON.stringify(`${tag} `)} + (getTime() - startS) * 1e6);
  }
  console.log("done 1");`;
}

function scenarioOf(app: string, interval: string, duration: string): Promise<Scenario> {
  return resolveScenario({ duration, interval, nodes: [{ id: "sim", board: "LINUX", app }] }, ".");
}

export async function shapeSubject(rig: Rig, tag: string, source: string): Promise<Subject> {
  const path = join(rig.makeFolder(), "app.js");
  // Through a global, so that the build cannot drop or inline the work.
  writeFileSync(path, `${source}\nglobal.timed = work;\n${timing(tag, "global.timed")}`);
  const scenario = await scenarioOf(path, "16s", "1s");
  const inRam = scenario.nodes[0].app?.code ?? "";
  const inStorage = `require("Storage").write("app", ${JSON.stringify(inRam)});
    eval(require("Storage").read("app"));`;
  return { tags: [tag], scenario, scripts: { inStorage, inRam } };
}

export async function firmwareSubject(
  site: Site,
  tags: string[],
  interval: string,
): Promise<Subject> {
  const build = (id: string): Promise<string> => site.build("time-work.js", id, interval);
  // Joining two strings copies a module out of Storage.
  const intoRam = `var stored = require;
    global.require = function (name) {
      var isNew = name.indexOf("driftlock") === 0 && Modules.getCached().indexOf(name) < 0;
      if (isNew) Modules.addCached(name, ";" + stored("Storage").read(name));
      return stored(name);
    };`;
  return {
    tags,
    scenario: await scenarioOf(packagePath("benchmarks/apps/time-work.js"), interval, "30s"),
    scripts: {
      inStorage: await build(`${tags[0]}1`),
      inRam: intoRam + (await build(`${tags[0]}2`)),
    },
  };
}

/** Microseconds of a Pico, for each tag. */
export function simulatedUs({ tags, scenario }: Subject): number[] {
  const lines: string[] = [];
  const { violations } = simulate(scenario, {
    onLog: (record) => "text" in record && lines.push(record.text),
  });
  if (violations.length > 0) throw new Error(JSON.stringify(violations));
  return tags.map((tag) => median(reported({ lines }, tag)) * findProfile("LINUX").speed);
}

/** Microseconds of this machine. The lower quartile leaves out rounds that waited for a core. */
export async function realUs(rig: Rig, tags: string[], script: string): Promise<number[]> {
  const board = startInterpreter(rig, READ_QUEUED + script);
  await waitUntil(
    () => reported(board, "done").length > 0,
    () => `${tags} did not end: ${board.lines.slice(-10)}`,
  );
  await board.stop();
  return tags.map((tag) => quantile(reported(board, tag), 0.25));
}

/** How many times faster than a Pico this machine is. */
export async function hostSpeed(rig: Rig): Promise<number> {
  const [loopUs] = await realUs(rig, ["loop"], REFERENCE + timing("loop", "referenceLoop"));
  return (PICO_TURN_US * REFERENCE_TURNS) / loopUs;
}
