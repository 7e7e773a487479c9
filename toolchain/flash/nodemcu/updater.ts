/** Whether a NodeMCU gets the updater, and what `flash` does about earlier updates. */
import * as names from "../../../firmware/core/update/nodemcu-files.js";
import { quoteLua } from "../../install/lua-literal.js";
import { flashedNote } from "../../install/lua-updater.js";
import type { LuaConsole } from "./console.js";
import { writeFile } from "./files.js";

/** Why the board cannot have these files, which include the updater, if it cannot. */
export async function findObstacle(
  board: LuaConsole,
  files: Map<string, string>,
): Promise<string | undefined> {
  if ((await board.evaluate("crypto~=nil")) !== "true") {
    return "This NodeMCU build has no `crypto` module, so the board gets no updater. To use `driftlock update`, flash a build with LUA_USE_MODULES_CRYPTO.";
  }
  if ((await board.evaluate(`file.exists("${names.KEY_FILE}")`)) === "true") return undefined;
  const sizesBytes = [...files.values()].map((text) => text.length);
  const neededBytes = sizesBytes.reduce((sum, bytes) => sum + bytes, Math.max(...sizesBytes));
  if (Number(await board.evaluate("(file.fsinfo())")) >= neededBytes) return undefined;
  return "The board's file system has no room for the updater, so it takes no `driftlock update`.";
}

/**
 * Ends any update, and drops the way back, which would not match the new files. Without `counter`, the
 * updater goes too. Call it before the files are written.
 */
export async function resetUpdates(board: LuaConsole, counter: number | undefined): Promise<void> {
  await removeStartingWith(board, names.UPDATING_FILE);
  await board.evaluate(`file.remove("${names.WAY_BACK_FILE}")or nil`);
  await removeStartingWith(board, names.WAY_BACK_FILE);
  if (counter === undefined) {
    for (const start of [names.KEY_FILE, names.UPDATER_PREFIX]) {
      await removeStartingWith(board, start);
    }
    return;
  }
  const [name, text] = flashedNote(counter);
  await writeFile(board, name, text, () => {});
  await removeMatching(board, `${patternOf(names.NOTE_PREFIX)}%d+%.`, name);
}

function patternOf(start: string): string {
  return `^${start.replace(/\W/g, "%$&")}`;
}

function removeStartingWith(board: LuaConsole, start: string): Promise<string> {
  return removeMatching(board, patternOf(start), "");
}

function removeMatching(board: LuaConsole, pattern: string, spared: string): Promise<string> {
  return board.evaluate(
    `(function()for n in pairs(file.list(${quoteLua(pattern)}))do if n~=${quoteLua(spared)}then file.remove(n)tmr.wdclr()end end end)()or nil`,
  );
}
