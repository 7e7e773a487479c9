/** The conversation with a NodeMCU, from its greeting to its restart. */
import { NODEMCU_BOARD } from "../../bench/types.js";
import { InputError } from "../../../input/input-error.js";
import {
  buildOf,
  INIT_MARK,
  KEEP_TIME,
  type LuaApp,
  lfsAdvice,
  luaFolder,
  modulesFor,
} from "../../install/lua-folder.js";
import { quoteLua } from "../../install/lua-literal.js";
import { filesOf } from "../../install/lua-modules.js";
import { updatableFolder } from "../../install/lua-updater.js";
import { findProfile } from "../../boards/profiles.js";
import { FlashFailure } from "../console/failure.js";
import { refusePeerSettings, settingsFor } from "../console/job-settings.js";
import { ANSWER_TIMEOUT_MS, type FlashJob, type Platform } from "../console/platform.js";
import { LuaConsole } from "./console.js";
import { defineTools, describeFile, describeText, FULL_CURE, writeFile } from "./files.js";
import {
  checkRegion,
  foreignModules,
  IMAGE_FILE,
  lfsHolds,
  reloadLfs,
  removeImage,
} from "./lfs.js";
import { type LfsImage, makeImage } from "./luac-cross.js";
import { HOLD_APP, RESUME_APP } from "./start.js";
import { findObstacle, resetUpdates } from "./updater.js";

const LFS = "LFS";
const NEEDED = ["file", "mqtt", "node", "tmr", "wifi"];

/** It refuses a bench that a NodeMCU cannot follow. */
export async function appOf(job: Pick<FlashJob, "bench" | "node">): Promise<LuaApp> {
  const { bench, node } = job;
  if (bench.sync === "peer") throw new InputError(`${node.id}: ${NODEMCU_BOARD} needs a gateway.`);
  refusePeerSettings(job);
  if (node.network) throw new InputError(`${node.id}: ${NODEMCU_BOARD} takes no network script.`);
  const { buildLuaApp } = await import("../../app/lua/app.js");
  return node.app === undefined ? KEEP_TIME : buildLuaApp(node.app);
}

export const nodemcu: Platform = async (job) => {
  const { node, updates } = job;
  const app = await appOf(job);
  const profile = findProfile(NODEMCU_BOARD);
  const settings = settingsFor(job, profile, { isPeer: false, joinsWifi: true });
  const modules = filesOf(modulesFor(app));
  const image = node.luacCross ? await makeImage(node.id, node.luacCross, modules) : undefined;

  function folderWith(key: string | undefined): Map<string, string> {
    const files = key ? updatableFolder(app, settings, key) : luaFolder(app, settings);
    // Such an app cannot run from the modules' files.
    if (lfsAdvice(app)) for (const name of modules) files.delete(`${name}.lc`);
    return files;
  }

  return {
    isPeer: false,
    build: buildOf(app),
    async install(link) {
      const board = new LuaConsole(link, ANSWER_TIMEOUT_MS);
      await board.greet(HOLD_APP);
      const warning = updates && (await findObstacle(board, folderWith(updates.key())));
      const keys = warning ? undefined : updates;
      const files = folderWith(keys?.key());
      const changed = await plan(board, job, files, app, image).catch((error) => {
        board.tell(RESUME_APP);
        throw error;
      });
      // A flash that was cut short may have left it.
      await removeImage(board);
      await resetUpdates(board, keys?.nextCounter());
      if (changed.length > 0) await upload(board, job, changed);
      const written = changed.map(([name]) => (name === IMAGE_FILE ? LFS : name));
      if (written.includes(LFS)) {
        job.progress(LFS, 1);
        await reloadLfs(board, modules);
      }
      return {
        board: NODEMCU_BOARD,
        written,
        warning,
        unchanged: [...files.keys(), ...(image ? [LFS] : [])].filter(
          (name) => !written.includes(name),
        ),
        restart: async () => board.tell("node.restart()"),
      };
    },
  };
};

/** Makes every refusal, and returns the files that differ. It writes nothing. */
async function plan(
  board: LuaConsole,
  job: FlashJob,
  files: Map<string, string>,
  app: LuaApp,
  image: LfsImage | undefined,
): Promise<[string, string][]> {
  await checkFirmware(board);
  const advice = lfsAdvice(app);
  const lacksModules = (advice || image) && !(await lfsHolds(board, filesOf(modulesFor(app))));
  if (lacksModules && !image) {
    throw new FlashFailure("The board's LFS lacks this version's modules.", advice as string);
  }
  const newImage = lacksModules ? image : undefined;
  if (newImage) await checkRegion(board, newImage);
  await defineTools(board);
  const changed: [string, string][] = [];
  let growthBytes = 0;
  for (const [name, text] of newImage ? [...files, [IMAGE_FILE, newImage.text]] : files) {
    const found = await describeFile(board, name);
    if (found === describeText(text) && name !== IMAGE_FILE) continue;
    changed.push([name, text]);
    growthBytes += Math.max(text.length - (Number.parseInt(found, 10) || 0), 0);
  }
  // A file and its replacement are both there for a moment.
  const neededBytes = growthBytes + Math.max(0, ...changed.map(([, text]) => text.length));
  const freeBytes = Number(await board.evaluate("(file.fsinfo())"));
  if (neededBytes > freeBytes) {
    throw new FlashFailure(
      `The files need ${neededBytes} bytes, and the board has ${freeBytes} free.`,
      FULL_CURE,
    );
  }
  const head = `(function(f)local s=f and f:read(${INIT_MARK.length})if f then f:close()end return s end)(file.open("init.lua"))`;
  const isOurs = (await board.evaluate(`${head}==${quoteLua(INIT_MARK)}`)) === "true";
  const foreign = [];
  for (const [name] of isOurs ? [] : changed) {
    const isThere = (await board.evaluate(`file.exists(${quoteLua(name)})`)) === "true";
    if (isThere && !name.startsWith("driftlock")) foreign.push(name);
  }
  if (newImage) foreign.push(...(await foreignModules(board)).map((name) => `${name} in LFS`));
  if (foreign.length > 0) await job.confirmReplace(foreign.join(" and "));
  await job.beforeWriting();
  return changed;
}

async function checkFirmware(board: LuaConsole): Promise<void> {
  const doubled = await board.evaluate('(tonumber("16777216.5")or 0)*2==33554433');
  if (doubled !== "true") {
    throw new FlashFailure(
      "This NodeMCU build has no doubles, so it cannot hold a date.",
      "Flash a Lua 5.1 build with floats: LUA_NUMBER_INTEGRAL undefined.",
    );
  }
  if ((await board.evaluate("_VERSION")) !== "Lua 5.1") {
    throw new FlashFailure(
      "This NodeMCU build is not Lua 5.1, which the modules are compiled for.",
      "Flash the default build, which is.",
    );
  }
  for (const name of [...NEEDED, "tmr.now", "node.LFS"]) {
    if ((await board.evaluate(`${name}~=nil`)) !== "true") {
      throw new FlashFailure(
        `This NodeMCU build has no ${name}.`,
        `Flash a 3.0.0 release for the ESP8266, with ${NEEDED.join(", ")}.`,
      );
    }
  }
}

async function upload(board: LuaConsole, job: FlashJob, files: [string, string][]): Promise<void> {
  // A running app has most of the heap, and may go to sleep. The tools go with the old boot.
  board.tell("node.restart()");
  await board.greet(`not driftlock_describe and(${HOLD_APP})`);
  await defineTools(board);
  const totalBytes = files.reduce((sum, [, text]) => sum + text.length, 0);
  let doneBytes = 0;
  for (const [name, text] of files) {
    await writeFile(board, name, text, (bytes) =>
      job.progress(name, (doneBytes + bytes) / totalBytes),
    );
    doneBytes += text.length;
  }
}
