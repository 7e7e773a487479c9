/** A process full of boards. It answers each message with what they have seen since the last. */
import { once } from "node:events";
import type { Credentials } from "../../gateway/data-folder/credentials.js";
import { LoadBoard } from "./board.js";
import { Judge } from "./judge.js";

export interface FleetPlan {
  port: number;
  logins: Credentials[];
}

export interface FleetNews {
  roundTripsMs: number[];
  losses: number;
  /** These three are totals. */
  synced: number;
  judged: number;
  missed: number;
}

/** The first start is spread out. The restart phase has them all come at once. */
const START_GAP_MS = 2;

process.once("disconnect", () => process.exit());
const [{ port, logins }] = (await once(process, "message")) as [FleetPlan];
const judge = new Judge();
let recent = { roundTripsMs: [] as number[], losses: 0 };
const around = {
  port,
  judge,
  onReply: (roundTripMs: number) => recent.roundTripsMs.push(roundTripMs),
  onLoss: () => recent.losses++,
};
const boards = logins.map((login, at) => new LoadBoard(login, around, at * START_GAP_MS));

process.on("message", () => {
  const synced = boards.filter((board) => board.isSynced).length;
  process.send?.({ ...recent, ...judge.counts, synced } satisfies FleetNews);
  recent = { roundTripsMs: [], losses: 0 };
});
process.send?.("ready");
