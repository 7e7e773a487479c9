/** The files that one board should hold, and the reasons to refuse it. */
import type { AppOptions, BuiltApp } from "../../app/espruino/app.js";
import { chipFiles, moduleFiles } from "../../install/board-files.js";
import { type Build, identifyBuild } from "../../install/build-id.js";
import { BUILD_FILE } from "../../../firmware/core/desk-wire.js";
import { InputError } from "../../../input/input-error.js";
import type { StorageFile } from "../../install/installer.js";
import type { BoardProfile } from "../../boards/profiles.js";
import { layoutOf } from "../../boards/variables.js";
import { variablesNeeded } from "../../install/memory.js";
import { PEER_MODULE } from "../../install/peer-mode.js";
import { SETTINGS_FILE, settingsFile } from "../../install/settings.js";
import { callsSntp, SNTP_HARM } from "../../install/sntp.js";
import { FlashFailure } from "../console/failure.js";
import { refusePeerSettings, settingsFor } from "../console/job-settings.js";
import type { FlashJob } from "../console/platform.js";
import {
  APP_FILE,
  BOOT_FILE,
  type BootPlan,
  bootCode,
  NETWORK_FILE,
  networkCode,
} from "./boot-code.js";
import type { Inspection } from "./inspect.js";
import { updaterFiles } from "./updater-files.js";

export interface Program {
  code: string;
  networkScript?: string;
  modules: StorageFile[];
  isPeer: boolean;
  build: Build;
}

const KEEP_TIME = { code: 'require("driftlock").connect();', modules: [] as string[] };

export async function buildProgram(job: Pick<FlashJob, "bench" | "node">): Promise<Program> {
  const { bench, node } = job;
  const app = node.app === undefined ? KEEP_TIME : await build(node.app);
  const network =
    node.network === undefined
      ? undefined
      : await build(node.network, { extraGlobals: ["wifi"], leavesDate: true });
  const asksForPeer = app.modules.includes(PEER_MODULE);
  if (asksForPeer && bench.sync === "gateway") {
    throw new InputError(`sync is gateway, but ${node.app} loads ${PEER_MODULE}.`);
  }
  const isPeer = asksForPeer || bench.sync === "peer";
  if (!isPeer) refusePeerSettings(job);
  const modules = moduleFiles(app.modules, isPeer);
  return {
    code: app.code,
    networkScript: network?.code,
    modules,
    isPeer,
    build: identifyBuild(app, modules, node.app),
  };
}

/** The compilers are slow to load, and a board that only keeps time needs none. */
async function build(path: string, options?: AppOptions): Promise<BuiltApp> {
  return (await import("../../app/espruino/app.js")).buildApp(path, options);
}

export function checkProgram(
  { code, networkScript = "", modules }: Program,
  board: Pick<
    Inspection,
    "profile" | "variables" | "variableBytes" | "hasTimerModule" | "sntpBootFiles"
  >,
): void {
  const { profile, variables, variableBytes, sntpBootFiles } = board;
  const allCode = `${networkScript}\n${code}`;
  const layout = { ...layoutOf(profile.variables), bytes: variableBytes };
  const needed = variablesNeeded([...modules, ...chipFiles(profile)], allCode, layout);
  if (Number.isFinite(profile.variables) && needed > variables) {
    throw new FlashFailure(
      `The app will not fit in memory: with its modules it needs about ${needed} variables, and the board has ${variables}.`,
      "Load fewer modules, keep less data, or use a larger board.",
    );
  }
  if (!board.hasTimerModule && modules.some(({ name }) => name === "driftlock-pins")) {
    throw new FlashFailure(
      "driftlock-pins needs Espruino 2v29 or later, and this board has no timer module.",
      "Update its firmware.",
    );
  }
  const [sntpUser] = callsSntp(allCode) ? ["The app"] : sntpBootFiles;
  if (profile.wifi === "esp" && sntpUser) {
    throw new FlashFailure(`${sntpUser} ${SNTP_HARM}`, "Remove the call.");
  }
}

/** In the order of writing: the console is guarded before any secret is stored. */
export function filesFor(job: FlashJob, program: Program, plan: BootPlan): StorageFile[] {
  const { bench, node, wifiPassword } = job;
  const { networkScript, isPeer } = program;
  const joinsWifi = plan.profile.wifi !== "none" && !plan.hasNetworkScript;
  const addOnWifi = bench.wifi && { ssid: bench.wifi.ssid, password: wifiPassword };
  const settings = {
    ...settingsFor(job, plan.profile, { isPeer, joinsWifi }),
    ...(isPeer && { neighbours: node.neighbours, ...bench.peer }),
    ...(plan.hasNetworkScript && { addOnWifi }),
  };
  return [
    { name: BOOT_FILE, text: bootCode(plan) },
    { name: SETTINGS_FILE, text: settingsFile(settings) },
    ...(networkScript === undefined
      ? []
      : [{ name: NETWORK_FILE, text: networkCode(networkScript) }]),
    ...(plan.hasUpdater && job.updates ? updaterFiles(job.updates.key()) : []),
    ...appFiles(program, plan.profile),
  ];
}

/** Those that an update replaces, beside the settings. */
export function appFiles({ code, modules, build }: Program, profile: BoardProfile): StorageFile[] {
  return [
    ...modules,
    ...chipFiles(profile),
    { name: BUILD_FILE, text: build.id },
    // Storage holds no empty file.
    { name: APP_FILE, text: code || ";" },
  ];
}
