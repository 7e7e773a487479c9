/** `npm run bench:accuracy`: the clock's error and bound, beside chrony's and plain SNTP's. */
import { resolve } from "node:path";
import { Command } from "commander";
import type { Rating } from "../../firmware/core/api.js";
import { InputError } from "../../input/input-error.js";
import { printProblems } from "../rig/report.js";
import { median } from "../rig/statistics.js";
import { DEFAULT_FOLDER, loadFolder, presetConditions } from "./conditions.js";
import { FIRST_BOUND_MS, firstBoundWaitsMs } from "./first-bound.js";
import { atSpeedOf, replay } from "./replay.js";
import { printFigures, printFiguresAtSpeeds, printTargets } from "./table.js";
import { chronyTargets, firstBoundTarget, isMet, promiseTargets, speedTarget } from "./targets.js";

const NEW_BOARDS = 1000;
/** The default board, and the slowest with Wi-Fi. */
const TIMED_BOARDS = ["ESP32", "ESP8266_4MB"];

type Options = Partial<Rating> & { seeds: number; presets?: boolean };

async function benchmark(folder: string, options: Options): Promise<void> {
  const { seeds: seedCount, presets, ...rating } = options;
  if (!Number.isInteger(seedCount) || seedCount < 1) {
    throw new InputError("--seeds must be a whole number, 1 or more");
  }
  const seeds = Array.from({ length: seedCount }, (_, index) => index + 1);
  // npm runs a script in the package's root, and says here where the user was.
  const path = resolve(process.env.INIT_CWD ?? ".", folder);
  const conditions = await (presets ? presetConditions(rating) : loadFolder(path, rating));
  const all = conditions.map((condition) => {
    console.error(`Replaying ${condition.name}`);
    return replay(condition, seeds);
  });
  const atSpeeds = new Map(
    TIMED_BOARDS.map((board) => {
      console.error(`Replaying at the speed of ${board}`);
      return [board, conditions.map((condition) => replay(atSpeedOf(board, condition), seeds))];
    }),
  );
  const everyRun = [all, ...atSpeeds.values()].flat();
  const waitsMs = await firstBoundWaitsMs(NEW_BOARDS);

  console.log(`RMS errors and median bounds in ms, pooled over seeds 1 to ${seedCount}:`);
  printFigures(all);
  console.log(
    "Handlers took no time there, as chrony's take none. At the boards' estimated speeds:",
  );
  printFiguresAtSpeeds(atSpeeds);
  console.log(
    `From the connection to a bound under ${FIRST_BOUND_MS} ms, for ${NEW_BOARDS} boards on ` +
      `quiet Wi-Fi: median ${median(waitsMs).toFixed(0)} ms, worst ${Math.max(...waitsMs).toFixed(0)} ms.`,
  );
  const targets = [
    ...chronyTargets(all),
    ...[...atSpeeds].map(([board, figures]) => speedTarget(board, figures, all)),
    ...promiseTargets(everyRun),
    firstBoundTarget(waitsMs),
  ];
  printTargets(targets);
  printProblems([
    ...targets.filter((target) => !isMet(target)).map(({ name }) => `Missed: ${name}`),
    ...everyRun.flatMap(({ violations }) => violations),
  ]);
}

try {
  await new Command("bench:accuracy")
    .argument("[folder]", "traces, with or without a chrony.json", DEFAULT_FOLDER)
    .option("--seeds <count>", "runs of each trace", Number, 5)
    .option("--presets", "draw from the simulator's link presets, in place of a folder")
    .option("--tolerance-ppm <ppm>", "the board's rating", Number)
    .option("--stability-ppm <ppm>", "the board's rating", Number)
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .action(benchmark)
    .parseAsync();
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
