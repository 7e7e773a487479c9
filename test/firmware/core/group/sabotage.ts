import { sabotagedBuild, type Wrap } from "../../../support/sabotage.js";

const WRAPS = {
  "no wait for its turn": [
    "group/seat.ts",
    "takeRequest",
    "state, member, task, token",
    "sound(state, member, task, token === undefined ? token : task.token || token || member.mark)",
  ],
  "no wait for the lease": [
    "group/locks.ts",
    "safeUntilMsAfter",
    "echoMs, member",
    "return sound(echoMs, member) - member.leaseMs + 60000",
  ],
  "no guard": [
    "group/locks.ts",
    "safeUntilMsAfter",
    "echoMs, member",
    "return sound(echoMs, member) + member.guardMs",
  ],
  "no end to a grant": [
    "group/locks.ts",
    "isHeld",
    "state, member, task",
    "return isSafe(state, member)",
  ],
  "no rising token": [
    "group/seat.ts",
    "takeRequest",
    "state, member, task, token",
    "sound(state, member, task, token && 5e9)",
  ],
  "no raised clock": [
    "group/seat.ts",
    "takeSeat",
    "state, member, message",
    "message[WITNESS_STAMP] = 0; sound(state, member, message)",
  ],
  "no doubt at a close": [
    "group/tasks.ts",
    "failAfter",
    "state, member, task, error, delayMs",
    'sound(state, member, task, error === "unknown outcome" ? "closed" : error, delayMs)',
  ],
  "no release": [
    "group/tasks.ts",
    "forget",
    "state, member, task",
    "if (task.onLost) task.onLost = undefined; else sound(state, member, task)",
  ],
} satisfies Record<string, Wrap>;

export type Sabotage = keyof typeof WRAPS;

const READ_CONFIG: Wrap = [
  "group/group.ts",
  "attachGroups",
  "state, order",
  'global["sabotage"] = order.linkedClock.config["sabotage"]; sound(state, order)',
];

/** One build holds them all. A board's `config: { sabotage }` turns one on. */
export function buildSabotaged() {
  const switched = Object.entries(WRAPS).map(
    ([sabotage, [file, name, parameters, body]]): Wrap => [
      file,
      name,
      parameters,
      `if (global["sabotage"] !== "${sabotage}") return sound(${parameters}); ${body}`,
    ],
  );
  return sabotagedBuild("driftlock-group", READ_CONFIG, ...switched);
}
