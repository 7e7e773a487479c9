/** `driftlock flash`: from an app, or a bench of boards, to synced rows on the dashboard. */
import type { Command } from "commander";
import { parseDevice } from "../toolchain/bench/device.js";
import { BAUD_MAX, BAUD_MIN } from "../toolchain/bench/schema.js";
import type { Bench } from "../toolchain/bench/types.js";
import { FlashFailure } from "../toolchain/flash/console/failure.js";
import type { FlashResult } from "../toolchain/flash/flash-bench.js";
import { issueUpdateKey } from "../gateway/data-folder/credentials.js";
import { nextUpdateCounter } from "../gateway/data-folder/update-counter.js";
import { BuildMaps } from "../gateway/data-folder/builds.js";
import { InputError } from "../input/input-error.js";
import { type BoardProfile, findProfile } from "../toolchain/boards/profiles.js";
import { benchFromFile, DEFAULT_BENCH, isBenchFile } from "./bench-file.js";
import { EXIT_FAILED } from "./exit.js";
import { checkGrants } from "./granted-topics.js";
import { BoardProgress } from "./board-progress.js";
import { addIds, parseBoardId, parseNonEmpty, syncTimeoutOption, wholeNumber } from "./options.js";
import { consolePasswordFor, loginFor, refuseGatewayLogin, wifiPasswordFor } from "./passwords.js";
import { addSettingOptions, type SettingOptions } from "./setting-options.js";

interface FlashFlags extends SettingOptions {
  device?: string;
  id?: string;
  bluetooth?: boolean;
  board?: BoardProfile;
  baud?: number;
  network?: string;
  luacCross?: string;
  only?: string[];
  replaceBoot?: boolean;
  timeout: number;
  wait: boolean;
}

/** Long enough for an app that throws at a tick each second, and for its row to say so. */
const STEADY_MS = 2000;

/** Every other flag has a key in the bench file. */
const BENCH_FLAGS = ["only", "replaceBoot", "timeout", "wait", "data"];

export function defineFlash(command: Command): void {
  command
    .argument("[file]", "a bench file, or an app for one board", DEFAULT_BENCH)
    .option("--only <ids>", "flash only these boards of the bench, with commas", addIds)
    .option("--device <port>", "a serial port, or tcp://HOST:PORT", parseDevice)
    .option("--id <id>", "the board's id", parseBoardId)
    .option("--board <name>", "refuse any other board (default: ask it)", findProfile)
    .option(
      "--baud <rate>",
      "the serial port's speed (default: 115200)",
      wholeNumber("It", BAUD_MIN, BAUD_MAX),
    )
    .option("--network <script>", "starts an add-on network module", parseNonEmpty)
    .option("--bluetooth", "keep an ESP32's Bluetooth on, and lock its console")
    .option(
      "--luac-cross <path>",
      "a NodeMCU firmware's luac.cross, to write its LFS",
      parseNonEmpty,
    )
    .option("--replace-boot", "replace boot code that is not driftlock's, without asking")
    .addOption(syncTimeoutOption("1min"))
    .option("--no-wait", "do not contact the gateway, or wait for the boards to sync")
    .action(flash);
  addSettingOptions(command);
}

async function flash(file: string, flags: FlashFlags, command: Command): Promise<void> {
  const bench = isBenchFile(file)
    ? await benchFromFile(file, command, { allowed: BENCH_FLAGS, needsDevices: true })
    : benchFromFlags(file, flags);
  const ids = bench.nodes.map(({ id }) => id);
  refuseGatewayLogin(ids, bench.prefix);
  await checkGrants(flags.data, bench);
  const wifiPassword = bench.wifi && (await wifiPasswordFor(bench.wifi.ssid));
  const consolePassword = consolePasswordFor(flags.data);
  // The compilers are slow to load, and neither --help nor a refusal should wait for them.
  const { flashBench } = await import("../toolchain/flash/flash-bench.js");

  const display = new BoardProgress(ids);
  const results = await flashBench(bench, {
    timeoutMs: flags.timeout,
    waitsForSync: flags.wait,
    steadyMs: STEADY_MS,
    builds: new BuildMaps(flags.data),
    wifiPassword,
    login: (id, isPeer) => loginFor({ username: bench.username, data: flags.data }, id, !isPeer),
    consolePassword,
    updates: (id) => ({
      key: () => issueUpdateKey(flags.data, id),
      nextCounter: () => nextUpdateCounter(flags.data),
    }),
    onProgress: (id, stage, fraction) => display.update(id, stage, fraction),
    async confirmReplace(id, bootCode) {
      const found = `has boot code that is not driftlock's (${bootCode})`;
      if (flags.replaceBoot || (await display.confirm(`${id} ${found}. Erase it?`))) return;
      throw new FlashFailure(
        `The board ${found}, and was left as it was.`,
        "To erase that code, add --replace-boot.",
      );
    },
  }).finally(() => display.stop());

  for (const note of new Set(results.map(({ brokerNote }) => brokerNote))) {
    if (note) console.error(note);
  }
  for (const result of results) {
    if (result.installed?.warning)
      console.error(`warning: ${result.id}: ${result.installed.warning}`);
    if (result.ok) console.log(describeSuccess(result));
    else console.error(`error: ${result.id}: ${result.message}`);
  }
  if (results.some(({ ok }) => !ok)) process.exitCode = EXIT_FAILED;
}

function benchFromFlags(app: string, flags: FlashFlags): Bench {
  const { device, id, broker, prefix, username, ssid, sync, minDelay, jumpMax } = flags;
  const { board, baud, network, bluetooth, luacCross, neighbours, tolerancePpm, stabilityPpm } =
    flags;
  if (flags.only) throw new InputError("--only is for a bench file, whose name ends in .yaml.");
  if (!device || !id) {
    throw new InputError(
      "To flash one app, give --device and --id. A bench file's name ends in .yaml.",
    );
  }
  const rating = { tolerancePpm, stabilityPpm };
  return {
    broker,
    prefix,
    zone: flags.timezone,
    username,
    wifi: ssid === undefined ? undefined : { ssid },
    intervalMs: flags.interval,
    sync,
    peer:
      (minDelay ?? jumpMax) === undefined
        ? undefined
        : { minDelayMs: minDelay, jumpMaxMs: jumpMax },
    nodes: [
      {
        id,
        device,
        baud,
        board: board?.name,
        app,
        network,
        bluetooth,
        luacCross,
        rating,
        config: {},
        neighbours,
      },
    ],
  };
}

function describeSuccess({ id, message, installed }: FlashResult): string {
  const { board, written = [], unchanged = [] } = installed ?? {};
  return `${id} (${board}): ${message}. Wrote ${written.join(", ") || "nothing"}; ${unchanged.length} unchanged.`;
}
