/** The files that one board should hold, and the reasons to refuse it. */
import { buildApp } from "../../app.js";
import { boardSettings, moduleFiles } from "../../board-files.js";
import { InputError } from "../../input-error.js";
import type { StorageFile } from "../../installer.js";
import { PEER_MODULE } from "../../peer-mode.js";
import { SETTINGS_FILE, settingsFile } from "../../settings.js";
import { FlashFailure } from "../failure.js";
import type { FlashJob } from "../platform.js";
import {
  APP_FILE,
  BOOT_FILE,
  type BootPlan,
  bootCode,
  NETWORK_FILE,
  networkCode,
} from "./boot-code.js";
import type { Inspection } from "./inspect.js";
import { variablesNeeded } from "./memory.js";

export interface Program {
  code: string;
  networkScript?: string;
  modules: StorageFile[];
  isPeer: boolean;
}

const KEEP_TIME = { code: 'require("driftlock").connect();', modules: [] as string[] };

export async function buildProgram({ bench, node }: FlashJob): Promise<Program> {
  const app = node.app === undefined ? KEEP_TIME : await buildApp(node.app);
  const network =
    node.network === undefined
      ? undefined
      : await buildApp(node.network, { extraGlobals: ["wifi"] });
  const asksForPeer = app.modules.includes(PEER_MODULE);
  if (asksForPeer && bench.sync === "gateway") {
    throw new InputError(`sync is gateway, but ${node.app} loads ${PEER_MODULE}.`);
  }
  const isPeer = asksForPeer || bench.sync === "peer";
  if (!isPeer && (bench.peer || node.neighbours)) {
    throw new InputError(`${node.id}: neighbours and peer settings need sync to be peer.`);
  }
  return {
    code: app.code,
    networkScript: network?.code,
    modules: moduleFiles(app.modules, isPeer),
    isPeer,
  };
}

export function checkProgram(
  { code, networkScript = "", modules }: Program,
  board: Inspection,
): void {
  const { profile, variables, variableBytes, sntpBootFiles } = board;
  const allCode = `${networkScript}\n${code}`;
  const needed = variablesNeeded(
    modules.map(({ name }) => name),
    allCode,
    variableBytes,
  );
  if (Number.isFinite(profile.variables) && needed > variables) {
    throw new FlashFailure(
      `The app will not fit in memory: with its modules it needs about ${needed} variables, and the board has ${variables}.`,
      "Load fewer modules, keep less data, or use a larger board.",
    );
  }
  const [sntpUser] = /\bsetSNTP\b/.test(allCode) ? ["The app"] : sntpBootFiles;
  if (profile.wifi === "esp" && sntpUser) {
    throw new FlashFailure(
      `${sntpUser} calls setSNTP, which steps the clock that driftlock counts on.`,
      "Remove the call.",
    );
  }
}

/** In the order of writing: the console is guarded before any secret is stored. */
export function filesFor(job: FlashJob, program: Program, plan: BootPlan): StorageFile[] {
  const { bench, node, wifiPassword } = job;
  const { code, networkScript, modules, isPeer } = program;
  const ssid = bench.wifi?.ssid;
  const joinsByItself =
    ssid !== undefined && plan.profile.wifi !== "none" && !plan.hasNetworkScript;
  const settings = {
    ...boardSettings(plan.profile, {
      id: node.id,
      broker: bench.broker,
      ...job.login(isPeer),
      prefix: bench.prefix,
      ...(joinsByItself && { ssid, wifiPassword }),
      rating: node.rating,
      intervalMs: bench.intervalMs,
      config: node.config,
    }),
    ...(isPeer && { neighbours: node.neighbours, ...bench.peer }),
    ...(plan.hasNetworkScript && bench.wifi && { addOnWifi: { ssid, password: wifiPassword } }),
  };
  return [
    { name: BOOT_FILE, text: bootCode(plan) },
    { name: SETTINGS_FILE, text: settingsFile(settings) },
    ...modules,
    ...(networkScript === undefined
      ? []
      : [{ name: NETWORK_FILE, text: networkCode(networkScript) }]),
    // Storage holds no empty file.
    { name: APP_FILE, text: code || ";" },
  ];
}
