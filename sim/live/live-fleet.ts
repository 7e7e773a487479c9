/** A scenario's boards, running the built firmware in real time against a real gateway. */
import type { Settings } from "../../firmware/core/api.js";
import type { BoardOptions } from "../boards/espruino/board.js";
import { type AnyBoard, createBoard } from "../engine/create-board.js";
import { Random } from "../physics/random.js";
import type { Scenario, ScenarioNode } from "../scenario/types.js";
import { LiveBackend } from "./live-backend.js";
import { LiveFaults } from "./live-faults.js";

export interface LiveFleetOptions {
  broker: { host: string; port: number };
  prefix: string;
  loginFor(id: string): Pick<Settings, "username" | "password">;
  /** Without it, the boards have no updater. */
  updatesFor?(id: string): BoardOptions["updates"];
  /** The gateway's time, which true error is taken against. */
  referenceMs(): number;
  onTruth(sample: { id: string; atMs: number; errorMs: number }): void;
  /** A board's `console.log`, or an error that its script threw. */
  onLog(id: string, text: string): void;
}

export interface LiveFleet {
  faults: LiveFaults;
  /** Leaves no timer and no socket. */
  stop(): void;
}

const TRUTH_PERIOD_MS = 400;
/** Two clocks cannot be read at one instant. Readings further apart than this are not the truth. */
const READING_MS_MAX = 0.2;
/** A Lua board's first reading, from cold caches, is often too slow. */
const READING_TRIES_MAX = 4;
/** Boards share one thread, so booting together would stall them all. */
const BOOT_SPACING_MS = 10;

/** It uses the scenario's nodes, seed and interval, and runs until it is stopped. */
export function startLiveFleet(scenario: Scenario, options: LiveFleetOptions): LiveFleet {
  const members = scenario.nodes.map((node) => createMember(node, scenario, options));
  const boots = members.map(({ board }, index) =>
    setTimeout(() => board.boot(), index * BOOT_SPACING_MS),
  );
  const truthTimer = setInterval(() => {
    for (const { board } of members) reportTruth(board, options);
  }, TRUTH_PERIOD_MS);
  const faults = new LiveFaults(
    scenario.nodes.map(({ id, rating }, index) => ({ id, ...rating, ...members[index] })),
  );

  return {
    faults,
    stop() {
      faults.stop();
      clearInterval(truthTimer);
      boots.forEach(clearTimeout);
      for (const { board, backend } of members) {
        board.powerOff();
        backend.close();
      }
    },
  };
}

function createMember(
  node: ScenarioNode,
  { seed, intervalMs }: Scenario,
  { broker, prefix, loginFor, updatesFor, onLog }: LiveFleetOptions,
): { board: AnyBoard; backend: LiveBackend } {
  const { id } = node;
  const random = Random.fromSeed(seed).fork(id);
  const backend = new LiveBackend({
    hardware: node,
    random,
    broker,
    onWake: () => board.boot(true),
    onLog: (text) => onLog(id, text),
    onFailure: (message) => onLog(id, `Uncaught ${message}`),
  });
  const brokerUrl = `mqtt://${broker.host}:${broker.port}`;
  const settings = { broker: brokerUrl, ...loginFor(id), prefix, intervalMs };
  const board: AnyBoard = createBoard(node, random, backend, {
    settings,
    updates: updatesFor?.(id),
  });
  return { board, backend };
}

function reportTruth(board: AnyBoard, { referenceMs, onTruth }: LiveFleetOptions): void {
  const clock = board.observeClock();
  for (let tries = 0; tries < READING_TRIES_MAX; tries++) {
    const beforeMs = referenceMs();
    const nowMs = clock?.now();
    const afterMs = referenceMs();
    if (nowMs === undefined) return;
    if (Math.abs(afterMs - beforeMs) > READING_MS_MAX) continue;
    const atMs = (beforeMs + afterMs) / 2;
    return onTruth({ id: board.options.settings.id, atMs, errorMs: nowMs - atMs });
  }
}
