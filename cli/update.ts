/** `driftlock update`: a new app, its config and our modules, through the broker. */
import { type Command, Option } from "commander";
import { describeError, keepBuild } from "../gateway/data-folder/builds.js";
import { findUpdateKey } from "../gateway/data-folder/credentials.js";
import { nextUpdateCounter } from "../gateway/data-folder/update-counter.js";
import { printable } from "../gateway/services/fleet/consoles.js";
import { parseReport } from "../gateway/services/fleet/app-report.js";
import { parseBrokerUrl } from "../input/broker-url.js";
import { InputError } from "../input/input-error.js";
import { OWN_BROKER } from "../toolchain/bench/board-broker.js";
import { type Bench, NODEMCU_BOARD } from "../toolchain/bench/types.js";
import { type BoardProfile, findProfile } from "../toolchain/boards/profiles.js";
import { benchFromFile, DEFAULT_BENCH, isBenchFile } from "./bench-file.js";
import { BoardProgress } from "./board-progress.js";
import { EXIT_FAILED, nextStopSignal } from "./exit.js";
import { checkGrants } from "./granted-topics.js";
import { connectAsOperator } from "./operator.js";
import {
  addIds,
  dataOption,
  durationOption,
  parseBoardId,
  parseNonEmpty,
  prefixOption,
  syncTimeoutOption,
} from "./options.js";

interface UpdateFlags {
  only?: string[];
  id?: string;
  broker: string;
  prefix: string;
  username?: string;
  board?: BoardProfile;
  rollback?: boolean;
  timeout: number;
  trial: number;
  data: string;
}

/** Every other flag has a key in the bench file. */
const BENCH_FLAGS = ["only", "rollback", "timeout", "trial", "data"];

export function defineUpdate(command: Command): void {
  command
    .argument("[file]", `a bench file, or an app for one board (default: ${DEFAULT_BENCH})`)
    .option("--only <ids>", "update only these boards of the bench, with commas", addIds)
    .option("--id <id>", "the one board, whose settings and config then stay", parseBoardId)
    .addOption(
      new Option("--broker <url>", "mqtt://HOST:PORT")
        .argParser(parseBrokerUrl)
        .default(OWN_BROKER),
    )
    .option("--username <name>", "log in there with DRIFTLOCK_MQTT_PASSWORD", parseNonEmpty)
    .option("--board <name>", "refuse any other board (default: ask it)", findProfile)
    .option("--rollback", "bring back what the last update replaced")
    .addOption(syncTimeoutOption("30s"))
    .addOption(
      durationOption("--trial", "how long a new app must then run without an error", {
        least: "1s",
        most: "10min",
        usual: "10s",
      }),
    )
    .addOption(dataOption())
    .addOption(prefixOption())
    .action(update);
}

async function update(
  given: string | undefined,
  flags: UpdateFlags,
  command: Command,
): Promise<void> {
  const { data } = flags;
  const file = given ?? (flags.id === undefined ? DEFAULT_BENCH : undefined);
  const hasBench = file !== undefined && isBenchFile(file);
  const bench = hasBench
    ? await benchFromFile(file, command, { allowed: BENCH_FLAGS, needsDevices: false })
    : benchFromFlags(file, flags);
  if (!flags.rollback) await checkGrants(data, bench);
  // The compilers are slow to load, and neither --help nor a refusal should wait for them.
  const { updateBench } = await import("../toolchain/update/update-bench.js");

  const display = new BoardProgress(bench.nodes.map(({ id }) => id));
  const stages = new Map<string, string>();
  const stop = new AbortController();
  await updateBench(bench, {
    isRollback: flags.rollback ?? false,
    keepsSettings: !hasBench,
    syncMs: flags.timeout,
    steadyMs: flags.trial,
    wifiPassword: process.env.DRIFTLOCK_WIFI_PASSWORD,
    mqttPassword: process.env.DRIFTLOCK_MQTT_PASSWORD,
    async connect() {
      const client = await connectAsOperator({ ...bench, data });
      // Until now there was nothing to call off.
      void nextStopSignal().then(() => stop.abort());
      return client;
    },
    keyOf: (id) => findUpdateKey(data, id),
    nextCounter: (boardCounter) => nextUpdateCounter(data, boardCounter),
    keepBuild: (build) => keepBuild(data, build),
    describeReport: (text) => describeError(data, parseReport(text)) ?? text,
    signal: stop.signal,
    onProgress(id, stage, fraction, detail) {
      display.update(id, `${stage} ${detail}`, fraction);
      // A log has no bars.
      if (!process.stderr.isTTY && stages.get(id) !== stage) console.error(`${id}: ${stage}`);
      stages.set(id, stage);
    },
    onResult({ id, ok, message }) {
      display.update(id, ok ? "done" : "failed", ok ? 1 : undefined);
      // It may quote the board.
      const line = printable(`${id}: ${message}`);
      if (ok) return display.print(line);
      display.print(`error: ${line}`, console.error);
      process.exitCode = EXIT_FAILED;
    },
  }).finally(() => display.stop());
}

function benchFromFlags(app: string | undefined, flags: UpdateFlags): Bench {
  const { id, broker, prefix, username, only, rollback } = flags;
  if (only) throw new InputError("--only is for a bench file, whose name ends in .yaml.");
  if (!id)
    throw new InputError("To update one board, give --id. A bench file's name ends in .yaml.");
  if (app === undefined && !rollback)
    throw new InputError(`Name the app for ${id}, or add --rollback.`);
  const board = flags.board?.name ?? (app?.endsWith(".lua") ? NODEMCU_BOARD : undefined);
  return { broker, prefix, username, nodes: [{ id, device: "", app, board, config: {} }] };
}
