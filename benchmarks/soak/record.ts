/** Runs real interpreters against a real gateway, kills and restarts it, and keeps what they said. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Status } from "../../firmware/core/api.js";
import type { NodeRow } from "../../gateway/services/fleet/node-row.js";
import { type Interpreter, reported, startInterpreter } from "../rig/interpreter.js";
import { type Rig, waitUntil, withRig } from "../rig/rig.js";
import { Site } from "../rig/site.js";
import { measureVariables, REALISTIC_ID } from "../rig/variables.js";
import {
  type FakeClock,
  faketimeEnvironment,
  measureEraOffset,
  measureWallOffset,
  overlap,
  type Span,
  watchEraMovement,
} from "./truth.js";

export interface SoakBoard extends FakeClock {
  id: string;
}

/** The LINUX profile allows 600 ppm. */
export const BOARDS: SoakBoard[] = [
  { id: "greenhouse-vent-01", offsetS: -31_536_000, ratePpm: -500 },
  { id: "greenhouse-vent-02", offsetS: 7, ratePpm: 250 },
  { id: "greenhouse-vent-03", offsetS: 86_400, ratePpm: 550 },
];

export interface SoakPlan {
  boards: SoakBoard[];
  /** The gateway is killed half way. */
  durationMs: number;
  /** As `driftlock build` takes it. */
  interval?: string;
}

export interface Reading {
  /** The board's own `getTime()`. */
  stampUs: number;
  status: Status;
  /** Since the boot. */
  backwardSteps: number;
  variables: number;
  answer?: { era: number; nowUs: number; earliestUs: number; latestUs: number };
}

export interface BoardRecord extends SoakBoard {
  started: Span;
  readings: Reading[];
  /** Errors, and anything else that is no reading. */
  otherLines: string[];
  /** The gateway's row at the end of each era. */
  rows: NodeRow[];
}

export interface Recording {
  boards: BoardRecord[];
  wallOffset: Span;
  /** In order. */
  eraOffsets: Map<number, Span>;
  /** Of one more board, which has no app. */
  bareVariables: number;
}

const OUTAGE_MS = 1000;
/** The interpreter itself reports each refused connection. */
const EXPECTED_LINE = /^(reading |ERROR: Connect failed)/;

export function recordSoak(plan: SoakPlan): Promise<Recording> {
  return withRig((rig) => record(rig, plan));
}

async function record(rig: Rig, { boards, durationMs, interval }: SoakPlan): Promise<Recording> {
  const site = new Site(rig);
  await site.startGateway();
  const [bareScript, ...scripts] = await Promise.all([
    site.build("keep-time.js", REALISTIC_ID, interval),
    ...boards.map(({ id }) => site.build("report-readings.js", id, interval)),
  ]);
  const wallOffset = measureWallOffset();
  const widen = await watchEraMovement(site);
  const firstEra = await measureEraOffset(site);
  const environments = boards.map(faketimeEnvironment);
  const running = scripts.map((script, index) =>
    startInterpreter(rig, script, environments[index]),
  );

  const rows = await runEra(site, running, durationMs / 2);
  await site.killGateway();
  await sleep(OUTAGE_MS);
  await site.startGateway();
  rows.push(...(await runEra(site, running, durationMs / 2)));
  await Promise.all(running.map((board) => board.stop()));

  // Measured with no board running, since their polling would lengthen the round trips.
  const secondEra = await measureEraOffset(site);
  return {
    boards: boards.map((board, index) => ({
      ...board,
      started: running[index].started,
      readings: reported<Reading>(running[index], "reading"),
      otherLines: running[index].lines.filter((line) => !EXPECTED_LINE.test(line)),
      rows: rows.filter((row) => row.id === board.id),
    })),
    wallOffset: overlap([wallOffset, measureWallOffset()]),
    eraOffsets: new Map([firstEra, secondEra].map(([era, offset]) => [era, widen(offset)])),
    bareVariables: await measureVariables(rig, bareScript),
  };
}

/** A slow host lengthens the era until every board has joined it, and fails nothing. */
async function runEra(site: Site, boards: Interpreter[], durationMs: number): Promise<NodeRow[]> {
  const { era } = await site.ask<{ era: number }>("/api/status");
  const hasJoined = ({ lines }: Interpreter): boolean =>
    lines.some((line) => line.includes(`"era":${era},`) || line.includes('"fault"'));
  await sleep(durationMs * (2 / 3));
  await waitUntil(
    () => boards.every(hasJoined),
    () => `Not every board joined era ${era}: ${boards.map(({ lines }) => lines.at(-1))}`,
  );
  await sleep(durationMs / 3);
  return site.ask<NodeRow[]>("/api/nodes");
}
