import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { Rig } from "./rig.js";

interface Start {
  /** Of the requests of members 1 and 3. */
  stamps: number[];
  /** Whether a message may pass an earlier one on its own channel, which MQTT never lets it. */
  overtakes: boolean;
}

/** Members 1 and 3 have requested. No time passes, and the disk confirms each write at once. */
class Race {
  readonly rig = new Rig();
  readonly members = this.rig.seat("1", "2", "3");
  readonly askers = [this.members[0], this.members[2]];

  constructor(private readonly start: Start) {
    for (const [index, member] of this.askers.entries()) {
      member.lamportTime = start.stamps[index] - 1;
      member.lock();
    }
    this.rig.react();
  }

  get holders() {
    return this.askers.flatMap(({ grants }) => grants.filter((grant) => grant.held()));
  }

  /** A message arrives, or a holder releases. */
  moves() {
    const { rig } = this;
    const keys = rig.inFlight.map(
      ({ way, id, text }) => way + id + (this.start.overtakes ? text : ""),
    );
    return [
      ...[...new Set(keys)].map((key) => () => rig.deliver(keys.indexOf(key))),
      ...this.holders.map((grant) => () => grant.release()),
    ];
  }

  play(move: number) {
    this.moves()[move]();
    this.rig.react();
    while (this.rig.writing) this.rig.finishWrite();
  }

  key() {
    const { inFlight, group, transcript } = this.rig;
    const members = this.members.map(({ group, lamportTime, grants }) => [
      group.linkedMember,
      lamportTime,
      grants.map((grant) => [grant.token, grant.held()]),
    ]);
    const packets = inFlight.toSorted((a, b) => (a.way + a.id).localeCompare(b.way + b.id));
    const texts = packets.map(({ id, text }) => id + text);
    const witness = [group.log.logged, [...group.seats.values()], group.row];
    const channels = this.start.overtakes ? texts.sort() : texts;
    return hash("sha1", JSON.stringify([members, channels, witness, transcript]));
  }
}

/** Orders that reach one state share all that follows it, so each state is visited once. */
function explore(start: Start, checkEnd: (race: Race) => void) {
  const ordersFrom = new Map<string, bigint>();
  const visit = (race: Race, path: number[]): bigint => {
    const key = race.key();
    if (ordersFrom.has(key)) return ordersFrom.get(key);
    if (race.holders.length > 1) throw new Error(`Two holders after the moves ${path}`);
    const count = race.moves().length;
    if (count === 0) checkEnd(race);
    let orders = count === 0 ? 1n : 0n;
    for (let move = 0; move < count; move++) {
      // Closures cannot be copied, so each branch after the first plays its path again.
      const next = move === 0 ? race : new Race(start);
      for (const each of move === 0 ? [move] : [...path, move]) next.play(each);
      orders += visit(next, [...path, move]);
    }
    ordersFrom.set(key, orders);
    return orders;
  };
  return { orders: visit(new Race(start), []), states: ordersFrom.size };
}

test.each([
  { stamps: [2, 2], overtakes: true, turns: ["1", "3"], orders: 22101649878340270n, states: 10511 },
  {
    stamps: [3, 2],
    overtakes: false,
    turns: ["3", "1"],
    orders: 203287165817586760n,
    states: 10957,
  },
])(
  "requests at $stamps are served in turn in all $orders orders of delivery",
  ({ turns, orders, states, ...start }) => {
    const found = explore(start, ({ rig, members }) => {
      expect(rig.transcript).toEqual(turns.map((id) => `${id} holds pump`));
      const [first, second] = turns.map((id) => members[Number(id) - 1].grants[0].token);
      expect(second).toBeGreaterThan(first);
      expect(members.flatMap(({ group }) => group.linkedMember.queue)).toEqual([]);
    });
    expect(found).toEqual({ orders, states });
  },
);
