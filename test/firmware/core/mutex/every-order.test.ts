/** Three members and two requests, through the real code, in every order that things can happen. */
import { expect, test } from "vitest";
import { wait } from "../../../support/stage.js";
import { Circle, receiverOf } from "./circle.js";

/** Who acts, and `lock`, `release` or the text of the frame that it is given. */
type Move = [id: string, action: string];

function replay(moves: Move[]) {
  const circle = new Circle();
  for (const [id, action] of moves) {
    const { packets } = circle.stage;
    if (action === "lock") circle.lock(id);
    else if (action === "release") circle.holding.find((grant) => grant.id === id).release();
    else circle.deliver(packets.find((each) => each.text === action && receiverOf(each) === id));
    wait(circle.stage, 0);
  }
  return circle;
}

/** A member's state depends only on its own moves, so orders that agree on those are one state. */
function explore(requesters: string[]) {
  const seen = new Set<string>();
  const winners = new Set<string>();
  const visit = (moves: Move[]) => {
    const key = moves.toSorted((a, b) => Number(a[0]) - Number(b[0])).join();
    if (seen.has(key)) return;
    seen.add(key);
    const circle = replay(moves);
    if (circle.holders.length > 1) throw new Error(`two holders after ${moves.join("\n")}`);
    const waiting = requesters.filter((id) => !moves.some((move) => `${move}` === `${id},lock`));
    const next: Move[] = [
      ...waiting.map((id): Move => [id, "lock"]),
      ...circle.holders.map((id): Move => [id, "release"]),
      ...circle.stage.packets.map((packet): Move => [receiverOf(packet), packet.text]),
    ];
    for (const move of next) visit([...moves, move]);
    if (next.length > 0) return;
    // A frame that overtook another was dropped, and comes again.
    for (let round = 0; round < 2 && circle.grants.length < 2; round++) {
      circle.run(1000);
      if (circle.holders.length > 1) throw new Error(`two holders after ${moves.join("\n")}`);
      circle.holding[0]?.release();
      circle.run();
    }
    const [first, second] = circle.grants;
    if (!(second?.token > first?.token)) throw new Error(`bad grants after ${moves.join("\n")}`);
    winners.add(first.id);
  };
  visit([]);
  return { states: seen.size, winners: [...winners].sort() };
}

test("there is never a second holder, and both are served in the total order", () => {
  const { states, winners } = explore(["1", "3"]);
  console.log(`States explored: ${states}`);
  expect(winners).toEqual(["1", "3"]);
  expect(states).toBeGreaterThan(1000);
});
