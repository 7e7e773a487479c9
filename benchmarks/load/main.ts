/**
 * A fleet on the real gateway, beside the same fleet on a bare Aedes. docs/internals/benchmarks.md
 * has the method.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { InvalidArgumentError, program } from "commander";
import { issueCredentials } from "../../gateway/data-folder/credentials.js";
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import type { NodeRow } from "../../gateway/services/fleet/node-row.js";
import { printColumns, printProblems } from "../rig/report.js";
import { type Rig, withRig } from "../rig/rig.js";
import { Site } from "../rig/site.js";
import { openDashboard } from "./dashboard.js";
import { abuse, compareWithEcho, type Run, restart, soak, untilSynced } from "./phases.js";
import { describeFileShortage, residentMB, startEcho, startFleet } from "./processes.js";

type Options = Record<"boards" | "settle" | "steady" | "abuse" | "soak", number> & {
  restart: boolean;
  page: boolean;
};

const MEMORY_MB_MAX = 1000;
const EXIT_BAD_INPUT = 2;

function parseCount(text: string): number {
  if (!/^\d{1,5}$/.test(text)) throw new InvalidArgumentError("Give a whole number to 99999.");
  return Number(text);
}

/** Call it for each gateway, before it ends. Returns its peak memory. */
async function inspect({ site, problems }: Run, isFed: boolean): Promise<number> {
  const peakMB = residentMB(site.pid, "VmHWM");
  const { history } = await site.ask<GatewayStatus>("api/status");
  const wrong = (await site.ask<NodeRow[]>("api/nodes")).filter((row) => row.auditFailures > 0);
  if (!(peakMB < MEMORY_MB_MAX)) problems.push(`The gateway took ${Math.round(peakMB)} MB`);
  if (history !== "ok") problems.push(`The history is ${history}`);
  if (wrong.length > 0)
    problems.push(`The audit proved the bounds of ${wrong.length} boards wrong`);
  if (!isFed) problems.push("The gateway closed the dashboard's feed");
  return peakMB;
}

async function measure(rig: Rig, options: Options): Promise<void> {
  const { boards: boardCount, page } = options;
  const site = new Site(rig);
  console.error(`Issuing ${boardCount} logins`);
  const logins = Array.from({ length: boardCount }, (_, at) =>
    issueCredentials(site.dataDir, `board-${at}`),
  );
  await site.startGateway();
  let dashboard = await openDashboard(rig, site.url, page);
  const echo = await startEcho(rig);
  const fleets = await Promise.all(
    [site, echo].map(({ port }) => startFleet(rig, { port, logins })),
  );
  const [fleet, echoFleet] = fleets;
  const run: Run = { site, fleet, boardCount, problems: [] };
  const figures: Record<string, number> = { boards: boardCount };

  console.error("Connecting");
  await Promise.all(fleets.map((each) => untilSynced(each, boardCount)));
  await sleep(options.settle * 1000);
  if (options.steady > 0) {
    console.error(`Beside the echo for ${options.steady} s`);
    printColumns(await compareWithEcho(run, echoFleet, options.steady));
  }
  echoFleet.stop();
  echo.stop();
  if (options.abuse > 0) {
    console.error(`With and without two bad clients, for ${options.abuse} s each`);
    printColumns(await abuse(run, options.abuse));
  }
  if (options.restart) {
    figures["peak memory before the restart, MB"] = await inspect(run, dashboard.isFed());
    console.error("Restarting");
    await dashboard.close();
    figures["all synced after the restart, s"] = await restart(run, async () => {
      dashboard = await openDashboard(rig, site.url, page);
    });
  }
  if (options.soak > 0) {
    console.error(`Watching memory for ${options.soak} s`);
    Object.assign(figures, await soak(run, options.soak));
  }
  figures["peak memory, MB"] = await inspect(run, dashboard.isFed());
  const { judged, missed } = await fleet.takeNews();
  if (missed > 0) run.problems.push(`${missed} bounds missed the gateway's time`);
  const totals = { "bounds judged": judged, "bounds missed": missed };
  printColumns({ gateway: { ...figures, ...totals } });
  printProblems(run.problems);
}

const options = program
  .name("bench:load")
  .description("Needs Linux. Lengths are in seconds, and 0 leaves a phase out.")
  .option("--boards <count>", "boards on each side", parseCount, 10_000)
  .option("--settle <s>", "the wait after the last board has synced", parseCount, 30)
  .option("--steady <s>", "beside a bare Aedes echo", parseCount, 120)
  .option(
    "--abuse <s>",
    "with a stalled subscriber and a flood; as long again without",
    parseCount,
    80,
  )
  .option("--no-restart", "leave out the restart")
  .option("--soak <s>", "watching memory", parseCount, 1200)
  .option("--no-page", "read the dashboard's feed, but do not open it in Chromium")
  .parse()
  .opts<Options>();
const shortage = describeFileShortage(options.boards);
if (shortage !== undefined) program.error(shortage, { exitCode: EXIT_BAD_INPUT });
await withRig((rig) => measure(rig, options));
