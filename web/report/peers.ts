import type { PeerFact } from "../../sim/checks/peer/describe.js";
import { note } from "./parts.js";
import type { Section } from "./run-view.js";
import { type Column, tableSection } from "./table.js";

const COLUMNS: Column<PeerFact>[] = [
  { title: "Figure", cell: ([name]) => name },
  { title: "Value", cell: ([, value]) => value },
  { title: "Meaning", cell: ([, , meaning]) => meaning, wraps: true },
];

const HELP = "Peers agree with each other and not with true time, so they have no error or bound.";

export const peersSection: Section = ({ run: { peers } }) =>
  peers && tableSection("peers", "Skew between peers", COLUMNS, peers, note(HELP));
