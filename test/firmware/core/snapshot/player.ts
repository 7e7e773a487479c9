/** Three members that send, collect, fail and come back. It prints all that they do. */
import { CLOSING } from "../../../../firmware/core/clock.js";
import type { Cut } from "../../../../firmware/core/snapshot-api.js";
import { dice, emit, type Runtime, show, wait } from "../../../support/stage.js";
import { admit, createClub, evict, readAll, type Seat, settle, start, writeOne } from "./club.js";

const IDS = ["on", "B", "1"];

export function play(runtime: Runtime, seed: number): void {
  const club = createClub(runtime);
  const stage = club.stage;
  const below = dice(seed);
  const showCut = (cut: Cut<unknown, unknown>): void => {
    show(stage, { sends: cut.unmatchedSends, receipts: cut.unmatchedReceipts });
    for (const member of cut.members) show(stage, member);
    for (const message of cut.inFlight) show(stage, message);
  };
  const collect = (seat: Seat, bytesMax: number): void =>
    seat.snapshots.collect((error, cut) => (cut ? showCut(cut) : show(stage, error as object)), {
      bytesMax,
    });

  for (const id of IDS) start(club, id);
  for (let step = 1; step <= 500; step++) {
    const seat = club.seats[below(3)];
    const roll = below(100);
    if (roll < 2) {
      evict(club, seat.id);
      if (roll === 0) start(club, seat.id);
      else admit(club, seat);
    } else if (roll < 6) collect(seat, roll === 2 ? 30 : 8000);
    else if (roll < 20) show(stage, { sent: seat.snapshots.send(IDS[below(3)], [step, "a"]) });
    else if (roll < 50) readAll(club, seat);
    else writeOne(club, seat);
  }
  settle(club, club.seats);
  const first = club.seats[0];
  club.seats[1].getState = () => {
    throw "no";
  };
  collect(first, 8000);
  settle(club, club.seats);
  for (let each = 0; each < 5; each++) collect(first, 8000);
  wait(stage, 30_000);
  collect(first, 8000);
  emit(stage, first.id, CLOSING);
  for (const entry of club.log) show(stage, entry);
}
