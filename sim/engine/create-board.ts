/** The emulated board of a scenario's node, on either back end. */
import type { Settings } from "../../firmware/core/api.js";
import { LuaBoard } from "../boards/nodemcu/lua-board.js";
import { isLua } from "../scenario/lua-apps.js";
import type { Random } from "../physics/random.js";
import type { ScenarioNode } from "../scenario/types.js";
import type { Backend } from "../boards/backend.js";
import { Board, type BoardOptions, KEEP_TIME } from "../boards/espruino/board.js";
import { InterpretedBoard } from "../boards/interpreter/interpreted-board.js";
import { sharedRealm } from "../boards/espruino/realm.js";

export type AnyBoard = Board | LuaBoard;

/** What the node does not say. */
interface Surroundings extends Pick<BoardOptions, "modules" | "onClock" | "wantsPeak" | "updates"> {
  settings: Omit<Settings, "id" | "rating" | "packetBytesMax" | "config">;
  /** The path of the real interpreter, to run an Espruino board on. */
  interpreter?: string;
}

/** `random` is the node's own stream. */
export function createBoard(
  node: ScenarioNode,
  random: Random,
  backend: Backend,
  surroundings: Surroundings,
): AnyBoard {
  const { id, profile, rating, config, app, stubs } = node;
  const { modules, onClock, interpreter, wantsPeak, updates } = surroundings;
  const { packetBytesMax } = profile;
  const scriptRandom = random.fork("script");
  const options = {
    profile,
    settings: { id, rating, packetBytesMax, config, ...surroundings.settings },
    app,
    wantsPeak,
    resolutionMs: node.oscillator.resolutionMs,
    random: () => scriptRandom.next(),
  };
  if (!isLua(node)) {
    const espruino = { ...options, stubs, modules, onClock, bluetooth: node.bluetooth };
    return interpreter
      ? new InterpretedBoard(espruino, backend, interpreter)
      : new Board({ ...espruino, ...(updates && { updates, app: app ?? KEEP_TIME }) }, backend);
  }
  return new LuaBoard(
    {
      ...options,
      modules,
      updates,
      // The view has as much of a clock as the checks use.
      onClock: onClock && ((view, inForce) => onClock(view as never, inForce, sharedRealm())),
    },
    backend,
  );
}
