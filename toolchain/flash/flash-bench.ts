/** Flashes a bench's boards side by side. One board's failure does not stop the others. */
import { setTimeout as sleep } from "node:timers/promises";
import { type Bench, type BenchNode, NODEMCU_BOARD } from "../bench/types.js";
import { restartAndAwaitSync } from "./await-sync.js";
import { espruino } from "./espruino/platform.js";
import { type Link, openLink } from "./console/link.js";
import { nodemcu } from "./nodemcu/platform.js";
import type { FlashJob, Installed, Login } from "./console/platform.js";
import { type StatusWatch, watchStatus } from "./status-watch.js";

/** Lets the last line leave before the port closes. */
const DRAIN_MS = 250;
/** A shorter secret is as likely to be an ordinary word of the message. */
const HIDDEN_LENGTH_MIN = 4;

export interface FlashOptions {
  /** How long a restarted board has to sync. */
  timeoutMs: number;
  waitsForSync: boolean;
  wifiPassword?: string;
  login(id: string, isPeer: boolean): Login;
  consolePassword(): string;
  confirmReplace(id: string, bootCode: string): Promise<void>;
  onProgress(id: string, stage: string, fraction?: number): void;
}

export interface FlashResult {
  id: string;
  ok: boolean;
  /** How the board ended up, or the cause and its cure. It holds no password. */
  message: string;
  /** Set once every file has been verified. */
  installed?: Pick<Installed, "board" | "written" | "unchanged">;
}

/** Every app is built first: bad input throws before any board is touched. */
export async function flashBench(bench: Bench, options: FlashOptions): Promise<FlashResult[]> {
  const runs = [];
  for (const node of bench.nodes) runs.push(await prepare(bench, node, options));
  return Promise.all(runs.map((run) => run()));
}

async function prepare(
  bench: Bench,
  node: BenchNode,
  options: FlashOptions,
): Promise<() => Promise<FlashResult>> {
  const { id } = node;
  const { timeoutMs, waitsForSync, wifiPassword } = options;
  const secrets = [wifiPassword];
  let watch: StatusWatch | undefined;
  const job: FlashJob = {
    bench,
    node,
    wifiPassword,
    login: (isPeer) => options.login(id, isPeer),
    consolePassword() {
      const password = options.consolePassword();
      secrets.push(password);
      return password;
    },
    confirmReplace: (bootCode) => options.confirmReplace(id, bootCode),
    progress: (stage, fraction) => options.onProgress(id, stage, fraction),
    async beforeWriting() {
      if (waitsForSync) watch = await watchStatus(bench, id, job.login(isPeer), isPeer);
    },
  };
  const flasher = await (node.board === NODEMCU_BOARD ? nodemcu : espruino)(job);
  const { isPeer } = flasher;
  secrets.push(job.login(isPeer).password);

  return async () => {
    let link: Link | undefined;
    let installed: Installed | undefined;
    try {
      job.progress("connecting");
      link = await openLink(node.device, node.baud);
      installed = await flasher.install(link);
      job.progress(watch ? "waiting for sync" : "restarting", 1);
      const message = watch
        ? await restartAndAwaitSync({ job, link, installed, watch, isPeer, timeoutMs })
        : await restartOnly(installed);
      job.progress("done");
      return { id, ok: true, message, installed };
    } catch (error) {
      job.progress("failed");
      return { id, ok: false, message: hide(secrets, (error as Error).message), installed };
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
