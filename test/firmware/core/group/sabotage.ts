import { sabotagedBuild, type Wrap } from "../../../support/sabotage.js";

const WRAPS = {
  "no FIFO in the queue": ["group/log-reader.ts", "isAfter", "a, b", "return true"],
  "no FIFO on the channel": [
    "group/log-reader.ts",
    "continuesLog",
    "member, message",
    "return true",
  ],
  "no wait for the horizon": [
    "group/locks.ts",
    "grantIfFirst",
    "state, member, task",
    `const horizon = member.horizon;
    member.horizon = Infinity;
    sound(state, member, task);
    member.horizon = horizon`,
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
  "no rising token": ["group/locks.ts", "nextToken", "member", "return member.stream"],
  "no raised clock": [
    "group/log-reader.ts",
    "takeMessage",
    "state, member, message",
    "message[WITNESS_STAMP] = 0; sound(state, member, message)",
  ],
  "no snapshot taken in": [
    "group/machines.ts",
    "feed",
    "state, machine, entry",
    `const before = machine.text;
    sound(state, machine, entry);
    if (machine.text !== before) setText(state, machine, before)`,
  ],
  "no wait to acknowledge": ["group/machines.ts", "isApplied", "task, machine", "return true"],
  "no doubt at a close": [
    "group/tasks.ts",
    "failSoon",
    "state, member, task, error",
    'sound(state, member, task, error === "unknown outcome" ? "closed" : error)',
  ],
  "no release": [
    "group/locks.ts",
    "withdraw",
    "state, member, task",
    "task.wasSent = false; sound(state, member, task)",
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
