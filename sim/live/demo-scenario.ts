/** The boards of `driftlock demo`. Each id names an oscillator and a link. */
import { randomInt } from "node:crypto";
import { ProblemsError } from "../../input/problem.js";
import { InputError } from "../../input/input-error.js";
import { findProfile } from "../../toolchain/boards/profiles.js";
import { packagePath } from "../../toolchain/package-path.js";
import { isLuaApp, withLuaBoards } from "./demo-lua-node.js";
import { resolveScenario } from "../scenario/resolve.js";
import type { ScenarioFile } from "../scenario/schema.js";
import type { Scenario } from "../scenario/types.js";

/** Without a `rating`, the board's own covers its oscillator. Each has the Storage for an update. */
const KINDS: ScenarioFile["nodes"] = [
  { id: "crystal-power-save", board: "ESP8266_4MB", link: "power-save" },
  { id: "crystal-quiet", board: "ESP32", link: "quiet" },
  {
    id: "fork-weak-signal",
    board: "ESP32C3",
    oscillator: "tuning-fork",
    rating: findProfile("ESPRUINOWIFI").rating,
    link: "weak-signal",
  },
  {
    id: "rc-quiet",
    board: "ESP32S3",
    oscillator: { preset: "rc", offsetPpm: [10_000, 20_000] },
    rating: { tolerancePpm: 30_000, stabilityPpm: 3000 },
    link: "quiet",
  },
  {
    id: "resonator-congested",
    oscillator: { preset: "resonator", offsetPpm: [-7000, -3000] },
    rating: { tolerancePpm: 10_000, stabilityPpm: 150 },
    link: { preset: "congested", congestion: { gap: "30s", spell: "20s" } },
  },
  {
    id: "tcxo-wired",
    oscillator: "tcxo",
    rating: { tolerancePpm: 100, stabilityPpm: 20 },
    link: { preset: "ideal", floor: "100us" },
  },
];

const PUMP_SHARERS = ["fork-weak-signal", "rc-quiet", "tcxo-wired"];

export interface DemoOptions {
  boardCount: number;
  intervalMs: number;
  /** For every board. Without it, the first six have apps, and the rest only keep time. */
  appPath?: string;
}

/** Past the sixth board the kinds repeat, each with an oscillator and delays of its own. */
export async function demoScenario(options: DemoOptions): Promise<Scenario> {
  const nodes = Array.from({ length: options.boardCount }, (_, index) => {
    const kind = KINDS[index % KINDS.length];
    const round = Math.floor(index / KINDS.length) + 1;
    const node = { ...kind, id: round === 1 ? kind.id : `${kind.id}-${round}` };
    if (isLuaApp(options.appPath)) return node;
    if (options.appPath !== undefined || round > 1) return { ...node, app: options.appPath };
    if (index === 0) return { ...node, app: packagePath("sim", "live", "demo-lock-app.js") };
    const seats = Math.min(options.boardCount, KINDS.length) - 1;
    return {
      ...node,
      app: packagePath("sim", "live", "demo-app.js"),
      config: { seat: index - 1, seats, sharesPump: PUMP_SHARERS.includes(kind.id) },
    };
  });
  try {
    const scenario = await resolveScenario({
      // The longest allowed: a demo runs until it is stopped.
      duration: "366d",
      interval: `${options.intervalMs}ms`,
      // A board's boot id comes from the seed, and must differ from the last demo's.
      seed: randomInt(2 ** 31),
      nodes,
    } satisfies ScenarioFile);
    return await withLuaBoards(scenario, options.appPath);
  } catch (error) {
    if (!(error instanceof ProblemsError)) throw error;
    // The user wrote no scenario, so its keys would mean nothing.
    throw new InputError(error.problems[0].message);
  }
}
