/** The conversation with an Espruino board, from its greeting to its restart. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Status } from "../../../firmware/core/api.js";
import { tcpAddressOf } from "../../bench/device.js";
import {
  hasOpenUpdater,
  markedAsOurs,
  NO_GUARD_FILE,
  RELOCK_SOON,
} from "../../install/console-guard.js";
import { STORAGE } from "../../install/installer.js";
import { FlashFailure } from "../console/failure.js";
import {
  ANSWER_TIMEOUT_MS,
  type FlashJob,
  type Installed,
  type Platform,
  REBOOTED,
} from "../console/platform.js";
import { type BootPlan, guardsOf, SAVED_WIFI_FILE, WIFI_LENT_FILE } from "./boot-code.js";
import { EspruinoConsole } from "./console.js";
import { buildProgram, checkProgram, filesFor, type Program } from "./files.js";
import { type Inspection, inspect } from "./inspect.js";
import { planUpload, StorageFull, upload, type UploadPlan } from "./upload.js";

/** Espruino resets once it is idle, and loses what is typed until then. */
const RESET_MS = 250;
/** `connect()` replaces `setTime`. To call it before the app has would start the clock. */
const STATUS =
  'Object.keys(global).indexOf("setTime")<0?"unsynced":require("driftlock").connect().status()';
const NO_ROOM_FOR_UPDATER =
  "Storage has no room for the updater beside this app, so the board will take no `driftlock update`.";

export const espruino: Platform = async (job) => {
  const program = await buildProgram(job);
  return {
    isPeer: program.isPeer,
    build: program.build,
    async install(link) {
      const board = new EspruinoConsole(link, ANSWER_TIMEOUT_MS, job.consolePassword, RELOCK_SOON);
      try {
        return await install(board, job, program);
      } catch (error) {
        // The first failure is the one to report.
        if (board.wasLocked) await board.evaluate("E.lockConsole()").catch(() => {});
        throw error;
      }
    },
  };
};

async function install(
  board: EspruinoConsole,
  job: FlashJob,
  program: Program,
): Promise<Installed | typeof REBOOTED> {
  const found = await inspect(board, job.node.board);
  const { profile, foreignBootFiles, isBluetoothOn, guardFile } = found;
  const { bluetooth = false } = job.node;
  if (bluetooth && isBluetoothOn === null) {
    throw new FlashFailure(`This ${profile.name} has no Bluetooth.`, "Leave out `bluetooth`.");
  }
  const switchesBluetooth = bluetooth !== (isBluetoothOn ?? false);
  const isEsp = profile.wifi === "esp";
  const isOverTcp = tcpAddressOf(job.node.device) !== undefined;
  const isLocked = isEsp && (isOverTcp || bluetooth);
  const boot: BootPlan = {
    profile,
    turnsTelnetOff: isEsp && found.hasTelnet && !isOverTcp,
    consolePassword: isLocked ? job.consolePassword() : undefined,
    closesAccessPoint: hasOpenUpdater(profile) && job.bench.wifi !== undefined,
    hasNetworkScript: program.networkScript !== undefined,
  };
  const guards = guardsOf(boot);
  if (guards.length > 0 && !guardFile) {
    throw new FlashFailure(NO_GUARD_FILE, "Join two of them into one.");
  }
  checkProgram(program, found);
  const planWith = (hasUpdater: boolean): UploadPlan =>
    planUpload(filesFor(job, program, { ...boot, hasUpdater }), found);
  // A peer has no desk to hear from.
  const wantsUpdater = job.updates !== undefined && !program.isPeer;
  const updatable = wantsUpdater ? unlessFull(() => planWith(true)) : undefined;
  const plan = updatable ?? planWith(false);
  if (foreignBootFiles.length > 0) await job.confirmReplace(foreignBootFiles.join(" and "));
  await job.beforeWriting();

  if (switchesBluetooth || plan.changed.length + plan.unwanted.length > 0) {
    await stopApp(board, found, guards);
    if (switchesBluetooth) {
      job.progress(`turning Bluetooth ${bluetooth ? "on" : "off"}`);
      await switchBluetooth(board, bluetooth, isOverTcp);
      return REBOOTED;
    }
    await upload(board, plan, job.progress, updatable && job.updates?.nextCounter());
  }

  return {
    board: profile.name,
    written: plan.changed.map(({ name }) => name),
    unchanged: plan.unchanged.map(({ name }) => name),
    warning: wantsUpdater && !updatable ? NO_ROOM_FOR_UPDATER : undefined,
    // An ESP8266 has no call that stops SNTP, and its timer outlives `load()`.
    restart: () => board.tell(profile.name === "ESP8266_4MB" ? "E.reboot()" : "load()"),
    status: () => board.greet<Status>(isLocked ? `(E.lockConsole(),${STATUS})` : STATUS, false),
  };
}

function unlessFull(plan: () => UploadPlan): UploadPlan | undefined {
  try {
    return plan();
  } catch (error) {
    if (error instanceof StorageFull) return undefined;
    throw error;
  }
}

/**
 * A running app's functions point into Storage, which is about to change. `reset()` skips the boot
 * code, so until the upload ends an early boot file guards the console.
 */
async function stopApp(
  board: EspruinoConsole,
  { guardFile }: Inspection,
  guards: string[],
): Promise<void> {
  if (guards.length > 0) {
    await board.evaluate(
      `${STORAGE}.write("${guardFile}",${JSON.stringify(markedAsOurs(guards))})`,
    );
  }
  await board.tell("reset()");
  await sleep(RESET_MS);
  await board.greet("0");
}

/** The switch erases the boot code and reboots, so a board on TCP saves its network to come back. */
async function switchBluetooth(
  board: EspruinoConsole,
  isOn: boolean,
  isOverTcp: boolean,
): Promise<void> {
  if (isOverTcp) {
    await board.evaluate(
      `if(!${STORAGE}.read("${SAVED_WIFI_FILE}")){${STORAGE}.write("${WIFI_LENT_FILE}","1");require("Wifi").save()}`,
    );
  }
  await board.tell(`ESP32.enableBLE(${isOn})`);
}
