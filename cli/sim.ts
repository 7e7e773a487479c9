import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { alignColumns } from "../toolchain/columns.js";
import type { CampaignOptions } from "../sim/campaign/campaign.js";
import type { PlanOptions } from "../sim/campaign/plan.js";
import type { Shard } from "../sim/campaign/seeds.js";
import { JOBS_MAX, SEEDS_MAX } from "../sim/scenario/limits.js";
import { EXIT_FAILED } from "./exit.js";
import { parseNonEmpty, wholeNumber } from "./options.js";

interface SimOptions extends PlanOptions, CampaignOptions {
  junit?: string;
  list?: boolean;
}

const DEFAULT_FILE = "scenario.yaml";
const DEFAULT_BUNDLED = "quiet";

export function defineSim(command: Command): void {
  command
    .argument(
      "[scenario...]",
      `YAML or JSON files, or bundled names (default: ./${DEFAULT_FILE}, or else ${DEFAULT_BUNDLED})`,
    )
    .option("--list", "list the bundled scenarios")
    .option(
      "--seed <n>",
      "replaces each scenario's seed",
      wholeNumber("A seed", 0, Number.MAX_SAFE_INTEGER),
    )
    .option(
      "--seeds <count>",
      "run this many seeds, counting up",
      wholeNumber("The count", 1, SEEDS_MAX),
    )
    .option("--shard <i/n>", "run only part i of n, counted from 1", parseShard)
    .option(
      "--jobs <n>",
      "worker threads (default: one a core)",
      wholeNumber("The count", 1, JOBS_MAX),
    )
    .option("--faults <list>", "keep only these of the run's faults: 2,5 or none", parseFaults)
    .option("--no-shrink", "do not look for the fewest faults that cause a failure")
    .option(
      "--interpreter <path>",
      "run the Espruino boards on Espruino's own Linux build",
      parseNonEmpty,
    )
    .option("--json", "print one line of JSON for each run")
    .option("--junit <file>", "write JUnit XML, with a test case for each run", parseNonEmpty)
    .option(
      "--log <file>",
      "write the apps' console, pins and publishes as JSON Lines; of many runs, the first to fail",
      parseNonEmpty,
    )
    .option("--report <file>", "write one HTML page with charts, failures first", parseNonEmpty)
    .action((names, options) =>
      options.list ? listBundled(options) : runScenarios(names, options),
    );
}

function parseShard(text: string): Shard {
  const [index, total] = /^\d+\/\d+$/.test(text) ? text.split("/").map(Number) : [0, 0];
  if (index >= 1 && index <= total) return { index, total };
  throw new InvalidArgumentError("A shard is I/N with I from 1 to N, such as 1/4.");
}

function parseFaults(text: string): number[] {
  if (text === "none") return [];
  if (!/^\d+(,\d+)*$/.test(text))
    throw new InvalidArgumentError("Write numbers, as in 2,5, or none.");
  return [...new Set(text.split(",").map(Number))].sort((a, b) => a - b);
}

async function listBundled({ json }: SimOptions): Promise<void> {
  const all = (await import("../sim/scenario/bundled.js")).bundledScenarios();
  const lines = json
    ? all.map((each) => JSON.stringify(each))
    : alignColumns(all.map(({ name, summary }) => [name, summary]));
  console.log(lines.join("\n"));
}

function defaultScenario(): string {
  if (existsSync(DEFAULT_FILE)) return DEFAULT_FILE;
  console.error(
    `No ${DEFAULT_FILE} here, so this is the bundled "${DEFAULT_BUNDLED}". See --list.`,
  );
  return DEFAULT_BUNDLED;
}

async function runScenarios(names: string[], options: SimOptions): Promise<void> {
  const { inputFilesOf, planBatches } = await import("../sim/campaign/plan.js");
  const { claimOutputs } = await import("../sim/results/output/paths.js");
  const { Campaign } = await import("../sim/campaign/campaign.js");
  const { log, junit, report } = options;
  const batches = await planBatches(names.length > 0 ? names : [defaultScenario()], options);
  claimOutputs({ log, "JUnit file": junit, report }, batches.flatMap(inputFilesOf));

  const junitFile = junit
    ? new (await import("../sim/results/output/junit.js")).JunitFile(junit)
    : undefined;
  const campaign = new Campaign(batches, options, junitFile);
  for (const note of await campaign.run()) console.error(note);
  if (!campaign.isOk) process.exitCode = EXIT_FAILED;
}
