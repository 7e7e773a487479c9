/** `driftlock verify`: the skew of a real bench, measured on a wire. */
import { type Command, Option } from "commander";
import { findCredentials } from "../gateway/data-folder/credentials.js";
import { formatDuration } from "../input/duration.js";
import { InputError } from "../input/input-error.js";
import type { Login } from "../toolchain/flash/console/platform.js";
import { describeProgress, describeResult } from "../toolchain/verify/describe.js";
import { Tally } from "../toolchain/verify/tally.js";
import { MATCHED_MIN } from "../toolchain/verify/verdict.js";
import {
  describeWiring,
  planWiring,
  type Wiring,
  type WiringChoices,
} from "../toolchain/verify/wiring.js";
import { DEFAULT_BENCH, loadBenchArgument } from "./bench-file.js";
import { EXIT_FAILED, onStopSignal } from "./exit.js";
import { addIds, dataOption, durationOption, parseBoardId, syncTimeoutOption } from "./options.js";
import { consolePasswordFor, loginFor } from "./passwords.js";
import { askYesOrNo, canAsk } from "./questions.js";

interface VerifyFlags extends WiringChoices {
  for: number;
  maxSkew: number;
  every: number;
  timeout: number;
  yes?: boolean;
  json?: boolean;
  data: string;
}

const PROGRESS_PERIOD_MS = 10_000;
const ERRORS_SHOWN_MAX = 20;

export function defineVerify(command: Command): void {
  command
    .argument("[bench]", "a bench file whose boards are running", DEFAULT_BENCH)
    .requiredOption("--pin <pin>", "the pin on the wire; add ID=PIN for a board that differs", add)
    .addOption(
      durationOption("--max-skew", "the limit", { least: "1us", most: "1h" }).makeOptionMandatory(),
    )
    .addOption(
      durationOption("--for", "how long to measure", { least: "1s", most: "7d", usual: "1min" }),
    )
    .addOption(
      durationOption("--every", "the time between pulses", {
        least: "100ms",
        most: "5s",
        usual: "1s",
      }),
    )
    .option("--driver <id>", "the board that drives the wire (default: the first)", parseBoardId)
    .addOption(new Option("--outside", "use a source of your own").conflicts(["driver", "every"]))
    .option("--only <ids>", "measure only these boards of the bench, with commas", addIds)
    .addOption(syncTimeoutOption("30s"))
    .option("--yes", "do not ask whether the wiring is as described")
    .option("--json", "print the result as JSON")
    .addOption(dataOption())
    .action(verify);
}

async function verify(path: string, flags: VerifyFlags): Promise<void> {
  const { data, maxSkew: maxSkewMs, for: durationMs, every: periodMs } = flags;
  if (durationMs < MATCHED_MIN * periodMs) {
    throw new InputError(
      `--for must hold ${MATCHED_MIN} pulses: give ${formatDuration(MATCHED_MIN * periodMs)} or more.`,
    );
  }
  const bench = await loadBenchArgument(path);
  const wiring = planWiring(bench, flags);
  const consolePassword = consolePasswordFor(data);
  await announce(wiring, flags);
  const { verifyBench } = await import("../toolchain/verify/verify-bench.js");
  const { buildReport, Reporter } = await import("../toolchain/verify/reporter.js");

  const stop = new AbortController();
  onStopSignal(() => stop.abort());
  const warn = (text: string): void => console.error(`warning: ${text}`);
  const ids = wiring.ends.map(({ node }) => node.id);
  const { senderId, logins } = chooseSender(ids, { username: bench.username, data });
  const reporter = new Reporter(bench, senderId, logins, warn);
  const limits = { maxSkewMs, durationMs };
  const tally = new Tally(ids);
  const isProgressDue = pacer(PROGRESS_PERIOD_MS);
  await reporter.start(() => buildReport(limits, tally));
  const failures = await verifyBench(wiring, tally, {
    ...limits,
    periodMs,
    timeoutMs: flags.timeout,
    signal: stop.signal,
    consolePassword,
    onPulse(elapsedMs) {
      if (isProgressDue(elapsedMs)) console.error(describeProgress(tally, elapsedMs));
    },
    onWarning: warn,
  }).catch(async (error: Error) => {
    await reporter.finish(buildReport(limits, tally, [error]));
    throw error;
  });
  await reporter.finish(buildReport(limits, tally, failures));

  const ok = failures.length === 0;
  const { pulses, matched, boards: nodes } = tally;
  const result = { format: 1, ok, ...limits, pulses, matched, nodes, pairs: tally.pairs() };
  console.log(flags.json ? JSON.stringify({ ...result, failures }) : describeResult(tally, ok));
  for (const { message } of failures.slice(0, ERRORS_SHOWN_MAX)) console.error(`error: ${message}`);
  if (failures.length > ERRORS_SHOWN_MAX) console.error(`--json lists all ${failures.length}.`);
  if (!ok) process.exitCode = EXIT_FAILED;
}

/** No board has yet said whether it is a peer, which has no login. So none is issued, and none will do. */
function chooseSender(
  ids: string[],
  site: { username?: string; data: string },
): { senderId: string; logins: Login[] } {
  if (site.username !== undefined)
    return { senderId: ids[0], logins: [loginFor(site, ids[0], true)] };
  const login = ids.map((id) => findCredentials(site.data, id)).find(Boolean);
  return { senderId: login?.username ?? ids[0], logins: login ? [login, {}] : [{}] };
}

async function announce(wiring: Wiring, { yes }: VerifyFlags): Promise<void> {
  console.error(describeWiring(wiring));
  if (yes || wiring.driverId === undefined || !canAsk()) return;
  if (!(await askYesOrNo("Is it wired so?"))) {
    throw new Error("Cancelled. No board was touched.");
  }
}

/** True once in each period. */
function pacer(periodMs: number): (elapsedMs: number) => boolean {
  let last = -1;
  return (elapsedMs) => {
    const previous = last;
    last = Math.floor(elapsedMs / periodMs);
    return last > previous;
  };
}

function add(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
