/** Members of the real core on one log, in the Lua subset. Each writes and reads when it is told to. */
import type { GroupLink } from "../../../../firmware/core/group/group.js";
import type { Member, Task } from "../../../../firmware/core/group/member.js";
import { NOTE } from "../../../../firmware/core/group/wire.js";
import { attachSnapshots } from "../../../../firmware/core/snapshot/snapshot.js";
import { type Entry, LEFT, ROLL_CALL_NOTE } from "../../../../firmware/core/snapshot/wire.js";
import type { Snapshots } from "../../../../firmware/core/snapshot-api.js";
import { boot, createStage, type Runtime, show, type Stage } from "../../../support/stage.js";

export interface Seat {
  id: string;
  tasks: Task[];
  member: Member;
  /** How far it has read, and how many entries the log had when it was given its seat. */
  cursor: number;
  seatedAt: number;
  getState: (this: void) => unknown;
  received: number;
  snapshots: Snapshots<unknown, unknown>;
}

export interface Club {
  stage: Stage;
  log: Entry[];
  seats: Seat[];
}

export function createClub(runtime: Runtime): Club {
  return { stage: createStage(runtime), log: [], seats: [] };
}

export function evict(club: Club, id: string): void {
  club.seats = club.stage.runtime.filter(club.seats, (each) => each.id !== id);
  club.log.push([LEFT, id, 0, "", 0, 0, 0]);
}

/** It misses all that it has not read. */
export function admit(club: Club, seat: Seat): void {
  seat.seatedAt = club.log.length;
  club.seats.push(seat);
}

/** Its state is the number of messages that it has received. */
export function start(club: Club, id: string): Seat {
  const board = boot(club.stage, id);
  const seat = { id, received: 0, cursor: 0, member: { leaseMs: 10_000 } } as Seat;
  seat.tasks = [];
  seat.getState = () => seat.received;
  const link = {
    linkedMember: seat.member,
    linkedClock: board.order.linkedClock,
    offer: (task: Task) => seat.tasks.push(task) > 0,
    sendOn: () => undefined,
  };
  seat.snapshots = attachSnapshots(
    board.port,
    board.order,
    { makeLink: () => link } as unknown as GroupLink,
    () => seat.getState(),
    (data, from) => {
      seat.received++;
      show(club.stage, { id, from, data });
    },
  );
  admit(club, seat);
  return seat;
}

export function writeOne(club: Club, seat: Seat): void {
  const runtime = club.stage.runtime;
  const task = seat.tasks.shift();
  if (!task) return;
  let text = task.payload as string;
  if (task.subject === ROLL_CALL_NOTE) {
    const ids: string[] = [];
    for (const each of club.seats) ids.push(each.id);
    text = runtime.toJson([(runtime.fromJson(text) as number[])[0], ids]);
  }
  club.log.push([NOTE, seat.id, club.log.length + 1, task.subject, text, 0, 0]);
  task.onOutcome!(undefined as never);
}

export function readAll(club: Club, seat: Seat): void {
  for (let at = Math.max(seat.cursor, seat.seatedAt); at < club.log.length; at++) {
    const from = seat.cursor;
    seat.cursor = at + 1;
    seat.member.onNotes!([2, "g", 1, 2, from, seat.cursor, at > from, [club.log[at]]]);
  }
}

/** Until those members have nothing left to write or read. */
export function settle(club: Club, seats: Seat[]): void {
  let isBusy = true;
  while (isBusy) {
    for (const seat of seats) writeOne(club, seat);
    for (const seat of seats) readAll(club, seat);
    isBusy = club.stage.runtime.filter(seats, (seat) => seat.tasks.length > 0).length > 0;
  }
}
