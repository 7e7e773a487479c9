import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { type Packet, Rig } from "./rig.js";

interface Start {
  /** Of the requests of members 1 and 3. */
  stamps: number[];
  /** Whether a message may pass an earlier one on its own channel, which MQTT never lets it. */
  overtakes: boolean;
}

/** A message arrives, or a holder releases. */
type Move = Packet | { way: "release"; id: string; text: "" };

interface Party {
  digest: string;
  isHolding: boolean;
}

interface Scene {
  /** The members by id, and the witness. */
  parties: Record<string, Party>;
  inFlight: Packet[];
  transcript: string[];
}

/** All that a move does, since only the party that it reaches runs. */
interface Reaction {
  party: Party;
  sent: Packet[];
  said: string[];
}

const WITNESS = "witness";
const digestOf = (state: unknown) => hash("sha1", JSON.stringify(state), "base64");
const nameOf = ({ way, id, text }: Move) => way + id + text;
const partyOf = ({ way, id }: Move) => (way === "up" ? WITNESS : id);

/** Members 1 and 3 have requested. No time passes, and the disk confirms each write at once. */
class Race {
  readonly rig = new Rig();
  readonly members = this.rig.seat("1", "2", "3");

  constructor({ stamps }: Start, moves: Move[]) {
    for (const [index, member] of [this.members[0], this.members[2]].entries()) {
      member.lamportTime = stamps[index] - 1;
      member.lock();
    }
    this.rig.react();
    for (const move of moves) this.play(move);
  }

  play(move: Move) {
    const { rig, members } = this;
    if (move.way === "release") members[Number(move.id) - 1].grants[0].release();
    else rig.deliver(rig.inFlight.map(nameOf).indexOf(nameOf(move)));
    rig.react();
    while (rig.writing) rig.finishWrite();
  }

  scene(): Scene {
    const { inFlight, group, transcript } = this.rig;
    const witness = [[...group.locks.queues], [...group.seats.values()], group.row];
    const parties = { [WITNESS]: { digest: digestOf(witness), isHolding: false } };
    for (const { id, kept, lamportTime, grants } of this.members) {
      const holds = grants.map((grant) => [grant.token, grant.held()]);
      parties[id] = {
        digest: digestOf([kept, lamportTime, holds]),
        isHolding: grants.some((grant) => grant.held()),
      };
    }
    return { parties, inFlight: [...inFlight], transcript: [...transcript] };
  }
}

function sceneAfter({ parties, inFlight, transcript }: Scene, move: Move, reaction: Reaction) {
  const arrived = inFlight.indexOf(move as Packet);
  return {
    parties: { ...parties, [partyOf(move)]: reaction.party },
    inFlight: [...inFlight.filter((_, index) => index !== arrived), ...reaction.sent],
    transcript: [...transcript, ...reaction.said],
  };
}

/**
 * Orders that reach one scene share all that follows it, so each scene is visited once. Likewise
 * the real code runs once for each state of a party and each move that reaches it there.
 */
function explore(start: Start, checkEnd: (race: Race) => void) {
  const ordersFrom = new Map<string, bigint>();
  const reactions = new Map<string, Reaction>();
  const channelOf = (packet: Packet) => (start.overtakes ? nameOf(packet) : packet.way + packet.id);

  const keyOf = ({ parties, inFlight, transcript }: Scene) => {
    const channels = [...new Set(inFlight.map(channelOf))].sort();
    const waiting = channels.map((name) => inFlight.filter((each) => channelOf(each) === name));
    return digestOf([parties, waiting, transcript]);
  };

  // Closures cannot be copied, so the race is played again from its start.
  const react = (scene: Scene, path: Move[], move: Move): Reaction => {
    const race = new Race(start, path);
    const sentCount = race.rig.everSent.length;
    race.play(move);
    const real = race.scene();
    const reaction = {
      party: real.parties[partyOf(move)],
      sent: race.rig.everSent.slice(sentCount),
      said: real.transcript.slice(scene.transcript.length),
    };
    if (keyOf(sceneAfter(scene, move, reaction)) === keyOf(real)) return reaction;
    throw new Error(`A party has state that the scene lacks, after ${path.map(nameOf)}`);
  };

  const visit = (scene: Scene, path: Move[]): bigint => {
    const key = keyOf(scene);
    if (ordersFrom.has(key)) return ordersFrom.get(key);
    const { parties, inFlight } = scene;
    const holders = Object.keys(parties).filter((id) => parties[id].isHolding);
    if (holders.length > 1) throw new Error(`Two holders after ${path.map(nameOf)}`);
    const channels = inFlight.map(channelOf);
    const moves: Move[] = [
      ...inFlight.filter((_, index) => channels.indexOf(channels[index]) === index),
      ...holders.map((id): Move => ({ way: "release", id, text: "" })),
    ];
    if (moves.length === 0) checkEnd(new Race(start, path));
    let orders = moves.length === 0 ? 1n : 0n;
    for (const move of moves) {
      const cause = parties[partyOf(move)].digest + nameOf(move);
      if (!reactions.has(cause)) reactions.set(cause, react(scene, path, move));
      orders += visit(sceneAfter(scene, move, reactions.get(cause)), [...path, move]);
    }
    ordersFrom.set(key, orders);
    return orders;
  };
  return { orders: visit(new Race(start, []).scene(), []), states: ordersFrom.size };
}

test.each([
  { stamps: [2, 2], overtakes: true, turns: ["1", "3"], orders: 198198n, states: 469 },
  {
    stamps: [3, 2],
    overtakes: false,
    turns: ["3", "1"],
    orders: 3712n,
    states: 133,
  },
])(
  "requests at $stamps are served in turn in all $orders orders of delivery",
  ({ turns, orders, states, ...start }) => {
    const found = explore(start, ({ rig, members }) => {
      expect(rig.transcript).toEqual(turns.map((id) => `${id} holds pump`));
      const [first, second] = turns.map((id) => members[Number(id) - 1].grants[0].token);
      expect(second).toBeGreaterThan(first);
      expect(rig.group.locks.queues.size).toBe(0);
    });
    expect(found).toEqual({ orders, states });
  },
);
