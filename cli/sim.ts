import { type Command, InvalidArgumentError } from "commander";

interface SimOptions {
  seed?: number;
  json?: boolean;
  log?: string;
}

export function addSimCommand(program: Command): void {
  program
    .command("sim")
    .description("run scenarios on emulated boards in virtual time, and check the promises")
    .argument("<scenario...>", "YAML or JSON files")
    .option("--seed <n>", "replaces each scenario's seed", parseSeed)
    .option("--json", "print one line of JSON for each run")
    .option("--log <file>", "write the apps' console, pins and publishes as JSON Lines")
    .action(runScenarios);
}

function parseSeed(text: string): number {
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new InvalidArgumentError("A seed is a whole number, 0 or more.");
}

async function runScenarios(paths: string[], options: SimOptions): Promise<void> {
  const { loadScenario } = await import("../sim/scenario/load.js");
  // A slip in the last file should not wait for the first to run.
  const scenarios = [];
  for (const path of paths) scenarios.push(await loadScenario(path));

  const { simulate } = await import("../sim/simulate.js");
  const { formatRun } = await import("../sim/output/table.js");
  const { LogFile } = await import("../sim/output/log-file.js");
  const log = options.log === undefined ? undefined : new LogFile(options.log);
  try {
    for (const [index, scenario] of scenarios.entries()) {
      const seed = options.seed ?? scenario.seed;
      const result = simulate(scenario, { seed, onLog: log?.write.bind(log) });
      if (!result.ok) process.exitCode = 1;
      if (options.json) console.log(JSON.stringify(result));
      else
        console.log((index > 0 ? "\n" : "") + formatRun(paths[index], scenario.durationMs, result));
    }
  } finally {
    log?.close();
  }
}
