/** Flashes a bench's boards side by side. One board's failure does not stop the others. */
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../../input/input-error.js";
import { type Bench, type BenchNode, NODEMCU_BOARD } from "../bench/types.js";
import { type BoardBroker, findBoardBroker } from "../bench/board-broker.js";
import { findProfile } from "../boards/profiles.js";
import type { BuildStore } from "../install/build-id.js";
import { restartAndAwaitSync } from "./await-sync.js";
import { espruino } from "./espruino/platform.js";
import { FlashFailure } from "./console/failure.js";
import { type Link, linkAfterReboot, openLink } from "./console/link.js";
import { nodemcu } from "./nodemcu/platform.js";
import {
  type FlashJob,
  type Installed,
  type Login,
  REBOOTED,
  type UpdateKeys,
} from "./console/platform.js";
import { type StatusWatch, watchStatus } from "./status-watch.js";

/** Lets the last line leave before the port closes. */
const DRAIN_MS = 250;
/** A shorter secret is as likely to be an ordinary word of the message. */
const HIDDEN_LENGTH_MIN = 4;

export interface FlashOptions {
  /** How long a restarted board has to sync. */
  timeoutMs: number;
  waitsForSync: boolean;
  /** How long a synced board is watched for an uncaught error. The default is not at all. */
  steadyMs?: number;
  builds?: BuildStore;
  wifiPassword?: string;
  login(id: string, isPeer: boolean): Login;
  consolePassword(): string;
  updates?(id: string): UpdateKeys;
  confirmReplace(id: string, bootCode: string): Promise<void>;
  onProgress(id: string, stage: string, fraction?: number): void;
}

export interface FlashResult {
  id: string;
  ok: boolean;
  /** How the board ended up, or the cause and its cure. It holds no password. */
  message: string;
  /** The address that the board was given, and why, if it is not the bench's. */
  brokerNote?: string;
  /** Set once every file has been verified. */
  installed?: Pick<Installed, "board" | "written" | "unchanged" | "warning">;
}

/** Every app is built first: bad input throws before any board is touched. */
export async function flashBench(bench: Bench, options: FlashOptions): Promise<FlashResult[]> {
  const boardBroker = await findBoardBroker(bench.broker);
  const runs = [];
  for (const node of bench.nodes) runs.push(await prepare(bench, node, boardBroker, options));
  return Promise.all(runs.map((run) => run()));
}

async function prepare(
  bench: Bench,
  node: BenchNode,
  boardBroker: BoardBroker,
  options: FlashOptions,
): Promise<() => Promise<FlashResult>> {
  const { id } = node;
  const { timeoutMs, waitsForSync, wifiPassword } = options;
  const secrets = [wifiPassword];
  let watch: StatusWatch | undefined;
  let given: ReturnType<BoardBroker> = { broker: bench.broker };
  const job: FlashJob = {
    bench,
    node,
    brokerFor(profile) {
      given = boardBroker(profile, node.device);
      return given.broker;
    },
    wifiPassword,
    updates: options.updates?.(id),
    login: (isPeer) => options.login(id, isPeer),
    consolePassword() {
      const password = options.consolePassword();
      secrets.push(password);
      return password;
    },
    confirmReplace: (bootCode) => options.confirmReplace(id, bootCode),
    progress: (stage, fraction) => options.onProgress(id, stage, fraction),
    async beforeWriting() {
      if (build) await options.builds?.keep(build);
      if (waitsForSync) watch ??= await watchStatus(bench, id, job.login(isPeer), isPeer);
    },
  };
  if (node.board !== undefined) job.brokerFor(findProfile(node.board));
  if (node.luacCross && node.board !== NODEMCU_BOARD) {
    throw new InputError(`${id}: luac.cross is only for the board ${NODEMCU_BOARD}.`);
  }
  const flasher = await (node.board === NODEMCU_BOARD ? nodemcu : espruino)(job);
  const { isPeer, build } = flasher;
  secrets.push(job.login(isPeer).password);

  return async () => {
    let link: Link | undefined;
    let installed: Installed | undefined;
    try {
      job.progress("connecting");
      link = await openLink(node.device, node.baud);
      let outcome = await flasher.install(link);
      if (outcome === REBOOTED) {
        link = await linkAfterReboot(link, node.baud);
        outcome = await flasher.install(link);
      }
      if (outcome === REBOOTED) {
        throw new FlashFailure(
          "The board did not keep its Bluetooth setting.",
          "Erase its flash, and install Espruino again.",
        );
      }
      installed = outcome;
      job.progress(watch ? "waiting for sync" : "restarting", 1);
      const message = watch
        ? await restartAndAwaitSync({
            job,
            broker: given.broker,
            link,
            installed,
            watch,
            isPeer,
            timeoutMs,
            steadyMs: options.steadyMs ?? 0,
            locate: (positions) => build && options.builds?.locate(build.id, positions),
          })
        : await restartOnly(installed);
      job.progress("done");
      return { id, ok: true, message, brokerNote: given.note, installed };
    } catch (error) {
      job.progress("failed");
      return {
        id,
        ok: false,
        message: hide(secrets, (error as Error).message),
        brokerNote: installed && given.note,
        installed,
      };
    } finally {
      watch?.close();
      await link?.close();
    }
  };
}

async function restartOnly(installed: Installed): Promise<string> {
  await installed.restart();
  await sleep(DRAIN_MS);
  return "restarted";
}

/** A board's own words are quoted, and an app may throw anything. */
function hide(secrets: (string | undefined)[], text: string): string {
  return secrets.reduce<string>(
    (rest, secret = "") =>
      secret.length < HIDDEN_LENGTH_MIN ? rest : rest.replaceAll(secret, "<password>"),
    text,
  );
}
