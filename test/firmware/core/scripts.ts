/** Scripts for the scripted board, and the plain way to play one. */
import { vi } from "vitest";
import { Random } from "../../../sim/physics/random.js";
import * as verbs from "./scripted-board.js";

const { WAIT, AWAIT_REQUEST, ANSWER, GATEWAY, READ } = verbs;

export const JS_CODEC = '(fields) => fields.join(), (text) => text.split(",").map(Number)';

export async function playSource(steps: number[][]) {
  vi.resetModules();
  const { play } = await import("./scripted-board.js");
  const lines: string[] = [];
  play(new Function("lines", `return [${JS_CODEC}, (line) => lines.push(line)]`)(lines), steps);
  return lines;
}

export function exchanges(count: number, { era = 1, upMs = 2, downMs = 2 } = {}) {
  return Array.from({ length: count }, () => [
    [AWAIT_REQUEST],
    [ANSWER, era, upMs, downMs],
    [READ],
  ]).flat();
}

/** About an hour of exchanges, with everything that can befall a clock mixed in. */
export function eventfulScript(seed: number) {
  const random = Random.fromSeed(seed);
  const draw = (max: number) => Math.floor(random.next() * max * 8) / 8;
  let era = 1;
  const incidents = [
    () => [[verbs.SET_ALARMS, Math.floor(draw(40_000))]],
    () => [[verbs.RECONNECT, draw(100_000)], [READ]],
    () => [[AWAIT_REQUEST], [WAIT, 25_000], [READ]],
    () => [[verbs.LOSE_TIME, draw(10)], [READ]],
    () => [[verbs.GARBAGE], [verbs.PUBLISH], ...exchanges(1, { era, upMs: 40 })],
    () => [[verbs.BREAK_CLOCK], [READ]],
    () => [[GATEWAY, draw(8000) - 4000, 1], ...exchanges(1, { era: ++era })],
    () => [[GATEWAY, draw(8000) - 4000, 1 + 1 / 65536]],
  ];
  const steps = [[READ]];
  for (let index = 0; index < 220; index++) {
    steps.push(...exchanges(1, { era, upMs: 1 + draw(4), downMs: 1 + draw(draw(20)) }));
    // The harsh incidents come last, so that evidence has time to be renewed and the rate saved.
    if (index % 6 === 5) steps.push(...incidents[Math.floor(index / 6) % (index < 160 ? 5 : 8)]());
  }
  return [...steps, [verbs.CLOSE]];
}
