import { NOON_MS, stampFrom } from "./rig.js";

const from = (rest: object) => stampFrom("x", 5, rest);
const manyCounts = Object.fromEntries(Array.from({ length: 101 }, (_, n) => [`x/${n}`, 1]));

/** Every platform must refuse each of these. */
export const MALFORMED: unknown[] = [
  ...[7, "text", true, [], {}, [1]],
  ...[0, -1, 1.5, "5", null, [5], {}].map((lamport) => from({ lamport })),
  ...["y", "", 7, null, ["x"], {}].map((node) => from({ node })),
  ...[null, 7, "x", [], { x: 0 }, { x: 6 }, { x: "1" }, { x: 1, y: -1 }].map((vector) =>
    from({ vector }),
  ),
  ...[7, "123", [], [1, 2], [1, "2", 0], [1, 2.5, 0], [1, NOON_MS, 9e15]].map((hybrid) =>
    from({ hybrid }),
  ),
  ...["text", { "x/t": 6 }, { "x/t": "1" }, manyCounts].map((causes) => from({ causes })),
  from({ hybrid: { 0: 0, 1: 0, 2: 0, length: 1e15 } }),
  from({ node: 1, vector: { 1: 1 } }),
  stampFrom("x".repeat(33), 5),
  ...["a b", "a:b", "a/b"].map((node) => stampFrom(node, 5)),
  from({ lives: 7 }),
];
