/** The conversation with an Espruino board, from its greeting to its restart. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Status } from "../../../firmware/core/api.js";
import { tcpAddressOf } from "../../bench/device.js";
import {
  ANSWER_TIMEOUT_MS,
  type FlashJob,
  type Installed,
  type Platform,
} from "../console/platform.js";
import { type BootPlan, TELNET_OFF } from "./boot-code.js";
import { EspruinoConsole } from "./console.js";
import { buildProgram, checkProgram, filesFor, type Program } from "./files.js";
import { inspect } from "./inspect.js";
import { planUpload, upload } from "./upload.js";

/** Espruino resets once it is idle, and loses what is typed until then. */
const RESET_MS = 250;
/** Closing a telnet session does not lock the console, so the board does when the flash goes quiet. */
const RELOCK_MS = 30_000;
/** `connect()` replaces `setTime`. To call it before the app has would start the clock. */
const STATUS =
  'Object.keys(global).indexOf("setTime")<0?"unsynced":require("driftlock").connect().status()';

export const espruino: Platform = async (job) => {
  const program = await buildProgram(job);
  return {
    isPeer: program.isPeer,
    async install(link) {
      const board = new EspruinoConsole(link, ANSWER_TIMEOUT_MS, job.consolePassword);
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
): Promise<Installed> {
  const found = await inspect(board, job.node.board);
  const { profile, foreignBootFiles } = found;
  const isEsp = profile.wifi === "esp";
  const isOverTcp = tcpAddressOf(job.node.device) !== undefined;
  const boot: BootPlan = {
    profile,
    turnsTelnetOff: isEsp && found.hasTelnet && !isOverTcp,
    consolePassword: isEsp && isOverTcp ? job.consolePassword() : undefined,
    hasNetworkScript: program.networkScript !== undefined,
  };
  checkProgram(program, found);
  const plan = planUpload(filesFor(job, program, boot), found);
  if (foreignBootFiles.length > 0) await job.confirmReplace(foreignBootFiles.join(" and "));
  await job.beforeWriting();

  // A running app's functions point into Storage, which writing may compact.
  await board.tell("reset()");
  await sleep(RESET_MS);
  await board.greet(boot.turnsTelnetOff ? TELNET_OFF : "0");
  const guard =
    boot.consolePassword === undefined
      ? ""
      : `E.setPassword(${JSON.stringify(boot.consolePassword)});clearTimeout();setTimeout(E.lockConsole,${RELOCK_MS});`;
  if (guard) await board.evaluate(guard);
  await upload(board, plan, guard, job.progress);

  return {
    board: profile.name,
    written: plan.changed.map(({ name }) => name),
    unchanged: plan.unchanged.map(({ name }) => name),
    // An ESP8266 has no call that stops SNTP, and its timer outlives `load()`.
    restart: () => board.tell(profile.name === "ESP8266_4MB" ? "E.reboot()" : "load()"),
    status: () => board.greet<Status>(guard ? `(E.lockConsole(),${STATUS})` : STATUS, false),
  };
}
