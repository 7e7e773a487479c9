/** An emulated NodeMCU on a cable. Its console echoes, prompts and cuts long lines. */
import { onTestFinished } from "vitest";
import { LuaBoard } from "../../../sim/boards/nodemcu/lua-board.js";
import { LiveBackend } from "../../../sim/live/live-backend.js";
import { Random } from "../../../sim/physics/random.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";
import { runInProcess } from "../../cli/command.js";
import { PROFILE, SETTINGS } from "../../firmware/nodemcu/rig.js";
import { temporaryFolder } from "../../support/espruino.js";
import { openCable } from "./rig.js";

const LINE_LENGTH_MAX = 255;

type Site = { broker: string; dataDir: string };

export async function startBench(
  site: Site,
  files: Record<string, string> = {},
  storageBytes = PROFILE.storageBytes,
) {
  const { nodes } = await resolveScenario({
    duration: "1h",
    nodes: [{ id: "a", board: "NODEMCU_LUA" }],
  });
  let typed = "";
  const cable = await openCable((keys) => {
    const lines = (typed + keys).split("\n");
    typed = lines.pop()!;
    for (const line of lines) {
      cable.print(`${line}\r\n`);
      board.type(line.slice(0, LINE_LENGTH_MAX));
      cable.print("> ");
    }
  });
  const backend = new LiveBackend({
    hardware: nodes[0],
    random: Random.fromSeed(1),
    broker: { host: "127.0.0.1", port: Number(new URL(site.broker).port) },
    onWake: () => board.boot(),
    onLog: (text) => cable.print(`${text}\r\n`),
    onFailure: (message) => cable.print(`Uncaught ${message}\r\n`),
  });
  const board = new LuaBoard(
    {
      profile: { ...PROFILE, storageBytes },
      settings: SETTINGS,
      random: Math.random,
      wantsPeak: false,
    },
    backend,
  );
  board.storage.files = new Map(Object.entries(files));
  board.boot();
  onTestFinished(() => {
    board.powerOff();
    backend.close();
  });
  const flash = (code: string, flags: string[] = [], device = cable.device) => {
    const line = `flash a.lua --board NODEMCU_LUA --id lamp --broker ${site.broker}`;
    const words = [...line.split(" "), "--device", device, "--data", site.dataDir, ...flags];
    return runInProcess(words, temporaryFolder({ "a.lua": code }));
  };
  return { cable, board, files: board.storage.files, flash };
}
