/** `npm run bench:alarms`: how late `every` calls the app, beside an app's own `setTimeout`. */
import { readFileSync } from "node:fs";
import { DEFAULT_INTERVAL_MS, DEFAULT_PREFIX } from "../../firmware/core/wire.js";
import { simulate } from "../../sim/campaign/simulate.js";
import { resolveScenario } from "../../sim/scenario/resolve.js";
import { buildApp } from "../../toolchain/app/espruino/app.js";
import { findProfile } from "../../toolchain/boards/profiles.js";
import { boardSettings, moduleFiles } from "../../toolchain/install/board-files.js";
import { SETTINGS_FILE, settingsFile } from "../../toolchain/install/settings.js";
import { packagePath } from "../../toolchain/package-path.js";
import { reported, startInterpreter } from "../rig/interpreter.js";
import { printProblems } from "../rig/report.js";
import { type Rig, waitUntil, withRig } from "../rig/rig.js";
import { median, quantile } from "../rig/statistics.js";
import { hostSpeed } from "../work/measure.js";

const APP = packagePath("benchmarks/apps/report-ticks.js");
const WARMUP_MS = 30_000;
const MEDIAN_MS_MAX = 5;
const P99_MS_MAX = 12;
/** A board that keeps up loses ticks to its exchanges alone. */
const SKIPPED_SHARE_MAX = 0.01;

interface Trial {
  board: string;
  periodMs: number;
  reports: "late" | "skipped";
  lengthMs: number;
}

/** An ESP8266 is taken to be as fast as a Pico, and has Wi-Fi. */
const SLOW: Trial = { board: "ESP8266_4MB", periodMs: 1000, reports: "late", lengthMs: 1_600_000 };
const FAST: Trial = { board: "ESP32", periodMs: 5, reports: "skipped", lengthMs: 48_000 };

type Engine = (trial: Trial, isBaseline: boolean) => Promise<string[]>;

function configOf({ periodMs, reports }: Trial, isBaseline: boolean): Record<string, unknown> {
  return { periodMs, reports, isBaseline, warmupMs: WARMUP_MS };
}

const simulator: Engine = async (trial, isBaseline) => {
  const config = configOf(trial, isBaseline);
  const scenario = await resolveScenario({
    duration: `${WARMUP_MS + trial.lengthMs}ms`,
    nodes: [{ id: "a", board: trial.board, link: "quiet", app: APP, config }],
  });
  const lines: string[] = [];
  simulate(scenario, { onLog: (record) => "text" in record && lines.push(record.text) });
  return lines;
};

/** The code is in RAM. The Linux build opens a file for each read of Storage, which no board does. */
function interpreter(rig: Rig, speed: number): Engine {
  return async (trial, isBaseline) => {
    const { code, modules } = await buildApp(APP);
    const slowdown = speed / findProfile(trial.board).speed;
    const choices = { id: "a", prefix: DEFAULT_PREFIX, broker: "mqtt://127.0.0.1:1883" };
    const settings = settingsFile({
      ...boardSettings(findProfile("LINUX"), choices),
      // The host's clock counts microseconds.
      resolutionMs: slowdown / 1000,
      config: configOf(trial, isBaseline),
    });
    const cached = moduleFiles(modules, false).map(
      ({ name, text }) => `Modules.addCached("${name}", ${JSON.stringify(text)});`,
    );
    const board = startInterpreter(
      rig,
      `${readFileSync(packagePath("benchmarks/alarms/scaled-board.js"), "utf8")}
      require("Storage").write("${SETTINGS_FILE}", ${JSON.stringify(settings)});
      runScaled(function () {
        ${cached.join("\n")}
        eval(${JSON.stringify(code)});
      }, ${slowdown}, ${(WARMUP_MS + trial.lengthMs) / 1000});`,
    );
    await waitUntil(
      () => reported(board, "done").length > 0,
      () => `The board did not end: ${board.lines.slice(-10)}`,
    );
    await board.stop();
    return board.lines;
  };
}

const rounded = (value: number): number => Number(value.toFixed(1));

await withRig(async (rig) => {
  const speed = await hostSpeed(rig);
  const rows: Record<string, object> = {};
  const problems: string[] = [];
  for (const [name, engine] of Object.entries({
    interpreter: interpreter(rig, speed),
    simulator,
  })) {
    for (const isBaseline of [false, true]) {
      const lateMs = reported<number>({ lines: await engine(SLOW, isBaseline) }, "late");
      const gaps = reported<number>({ lines: await engine(FAST, isBaseline) }, "skipped");
      const skipped = gaps.reduce((sum, count) => sum + count, 0);
      rows[`${name}, ${isBaseline ? "setTimeout" : "every"}`] = {
        "least, ms": rounded(Math.min(...lateMs)),
        "median, ms": rounded(median(lateMs)),
        "p99, ms": rounded(quantile(lateMs, 0.99)),
        "most, ms": rounded(Math.max(...lateMs)),
        "5 ms ticks lost": rounded((skipped * DEFAULT_INTERVAL_MS) / FAST.lengthMs),
      };
      if (isBaseline) continue;
      const targets: [isMet: boolean, name: string][] = [
        [Math.min(...lateMs) >= 0, "no tick early"],
        [median(lateMs) < MEDIAN_MS_MAX, `a median under ${MEDIAN_MS_MAX} ms`],
        [quantile(lateMs, 0.99) < P99_MS_MAX, `a p99 under ${P99_MS_MAX} ms`],
        [
          gaps.length > 0 && (skipped * FAST.periodMs) / FAST.lengthMs < SKIPPED_SHARE_MAX,
          "every(5) keeps up",
        ],
      ];
      for (const [isMet, target] of targets)
        if (!isMet) problems.push(`Missed: ${target}, ${name}`);
    }
  }
  console.log(
    "How late every(1000) is at a Pico's speed, and the ticks that every(5) loses on an ESP32 in " +
      `each sync interval. This machine is ${speed.toFixed(0)} times as fast as a Pico.`,
  );
  console.table(rows);
  printProblems(problems);
});
