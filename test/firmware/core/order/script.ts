import { Random } from "../../../../sim/physics/random.js";
import { around, boards, DAY_MS, envelope, type Message, NOON_MS, stampFrom } from "./rig.js";
import { MALFORMED } from "./odd-stamps.js";
import type { Step } from "./player.js";

const json = JSON.stringify;
const BOOT: Step[] = [["boot"], ["subscribe", "chat/+", "causal"], ["subscribe", "raw", ""]];
const hear = ({ topic, text }: Message): Step => ["message", topic, text];

/** A node's life among talkative peers, with every kind of input. */
export function eventfulScript(seed: number): Step[] {
  const random = Random.fromSeed(seed);
  const below = (limit: number) => Math.floor(random.next() * limit);
  const peers = boards("on", "length", "1", "toString");
  const messages = peers.map((peer) => peer.send("chat/first", "hello"));
  for (const peer of peers) peer.listen("chat/+");
  const steps: Step[] = [...BOOT, ["event", "start"]];
  for (let step = 0; step < 150; step++) {
    const peer = peers[below(peers.length)];
    const recent = () => messages[messages.length - 1 - below(4)];
    const timeMs = NOON_MS + step;
    const era = step > 70 + below(20) ? 2 : 1;
    peer.bounds = around(timeMs + [0, 0, 500, 5000][below(4)], 2, era);
    peer.hear(recent());
    messages.push(peer.send(`chat/topic${below(9)}`, step));
    const choices: Step[][] = [
      [hear(recent())],
      [hear(recent()), hear(recent())],
      [["bounds", below(4) === 0 ? "" : json(around(timeMs, 2.5, era))]],
      [
        ["event", "tick"],
        ["compare", json(recent().stamp)],
      ],
      [["publish", `chat/mine${below(9)}`, "text"]],
      [["observe", json(recent().stamp)]],
      [["wait"]],
    ];
    steps.push(...(step % 60 === 59 ? BOOT : choices[below(choices.length)]));
  }
  // Causes that tie in Lamport time, of which only some fit.
  const tied = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`n${n}/some/topic`, 1]));
  return [
    ...steps,
    ...BOOT,
    ["bounds", json(around(NOON_MS))],
    ["observe", json(stampFrom("x", 2, { causes: tied }))],
    ["publish", "chat/mine", "text"],
    ["event", "edge", json({ at: 0 })],
    ["event", "edge", json({ at: 1e15 })],
    ["event", "edge", json({ when: 0 })],
    // A life that is heard from, one that is only heard of, and this node's own predecessor.
    ...["a", "b"].flatMap((life): Step[] => [
      ["observe", json(stampFrom("x", 1, { life, lives: ` x:${life},` }))],
      [
        "observe",
        json(stampFrom("y-1", 9, { vector: { "y-1": 1, x: 9, me: 9 }, lives: " x:c, me:c," })),
      ],
    ]),
    ...MALFORMED.map((stamp): Step => ["observe", json(stamp)]),
    ...["12 apples", "21.5", "null", "", "{broken", "[1,2]", '{"stamp":7}', '{"data":1}'].map(
      (text) => hear({ topic: "raw", text }),
    ),
    hear(envelope("raw", "late", stampFrom("x", 5, around(NOON_MS + 19 * DAY_MS)))),
    ["full", "yes"],
    hear(envelope("raw", "kept", stampFrom("x", 1e9))),
    ["full", "no"],
    ...Array.from({ length: 64 }, (_, n): Step => ["observe", json(stampFrom(`n${n}`, 1))]),
  ];
}
