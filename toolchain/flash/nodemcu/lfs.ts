/** Reads and rewrites a NodeMCU's LFS through its console. */
import { quoteLua } from "../../install/lua-literal.js";
import { BUILD_MODULE, buildLiteral } from "../../install/lua-modules.js";
import { FlashFailure } from "../console/failure.js";
import type { LuaConsole } from "./console.js";
import { HOLD_APP } from "./start.js";
import type { LfsImage } from "./luac-cross.js";

export const IMAGE_FILE = "driftlock.img";

/** The region's size is a multiple of a sector, and NodeMCU's builds offer these steps. */
const REGION_STEP_BYTES = 0x8000;

/** Whether LFS has all of `names`, from this build of driftlock. */
export async function lfsHolds(board: LuaConsole, names: string[]): Promise<boolean> {
  for (const name of names) {
    if ((await board.evaluate(`node.LFS.get(${quoteLua(name)})~=nil`)) !== "true") return false;
  }
  return (await board.evaluate(`node.LFS.get("${BUILD_MODULE}")()==${buildLiteral()}`)) === "true";
}

export async function checkRegion(board: LuaConsole, { regionBytes }: LfsImage): Promise<void> {
  const foundBytes = Number(await board.evaluate("node.getpartitiontable().lfs_size or 0"));
  if (foundBytes >= regionBytes) return;
  const enoughBytes = Math.ceil(regionBytes / REGION_STEP_BYTES) * REGION_STEP_BYTES;
  throw new FlashFailure(
    `The modules need ${regionBytes} bytes of LFS, and this NodeMCU build has ${foundBytes || "no LFS region"}.`,
    `Flash a build with LUA_FLASH_STORE at 0x${enoughBytes.toString(16)} or more.`,
  );
}

/** The modules that a new image would erase. */
export async function foreignModules(board: LuaConsole): Promise<string[]> {
  const names = (await board.evaluate('table.concat(node.LFS.list()or{},"/")')).split("/");
  return names.filter((name) => name !== "" && !name.startsWith("driftlock"));
}

export async function removeImage(board: LuaConsole): Promise<void> {
  await board.evaluate(`file.exists("${IMAGE_FILE}")and file.remove("${IMAGE_FILE}")`);
}

/**
 * Loads `IMAGE_FILE`, which restarts the board, and needs half of its heap. The firmware checks the
 * whole image before it erases anything, and takes a region that was cut short for an empty one.
 */
export async function reloadLfs(board: LuaConsole, names: string[]): Promise<void> {
  // It returns only to refuse. The tools go with the old boot, so the question may be repeated.
  const reload = `driftlock_refusal=driftlock_refusal or node.LFS.reload("${IMAGE_FILE}")`;
  board.tell(`function driftlock_reload()${reload}return true end`);
  await board.greet(
    `driftlock_reload and driftlock_reload()or not driftlock_describe and(${HOLD_APP})`,
  );
  const refusal = await board.evaluate("driftlock_refusal");
  await removeImage(board);
  if (refusal !== "nil") {
    throw new FlashFailure(
      `The board refused the LFS image ("${refusal}"), and its LFS is as it was.`,
      "Check that luac.cross was built with this board's firmware.",
    );
  }
  if (!(await lfsHolds(board, names))) {
    throw new FlashFailure(
      "The board restarted without the new modules in its LFS.",
      "Check its power, and run the same command again.",
    );
  }
}
