import type { StampKind } from "../../sim/checks/order/anomalies.js";
import { formatCount } from "../views/format.js";
import { note } from "./parts.js";
import type { Section } from "./run-view.js";
import { type Column, tableSection } from "./table.js";

const KINDS: Record<StampKind, [title: string, unknown: string]> = {
  lamport: ["Lamport order", "Never"],
  vector: ["Vectors", "The stamps are concurrent"],
  hybrid: ["Hybrid", "A stamp has no time, or the two are equal"],
  physical: ["Physical bounds", "The bounds overlap, are missing, or are of different eras"],
  now: ["now()", "A board has no time, or the two are equal"],
};

export const anomaliesSection: Section = ({ run: { anomalies } }) => {
  if (!anomalies) return undefined;
  const count = (title: string, figure: (kind: StampKind) => number): Column<StampKind> => ({
    title,
    figure,
    cell: (kind) => formatCount(figure(kind)),
  });
  const columns: Column<StampKind>[] = [
    { title: "Ordered by", cell: (kind) => KINDS[kind][0] },
    count("Right", (kind) => anomalies.effects - anomalies[kind].wrong - anomalies[kind].unknown),
    count("Wrong", (kind) => anomalies[kind].wrong),
    count("Unknown", (kind) => anomalies[kind].unknown),
    { title: "Unknown when", cell: (kind) => KINDS[kind][1], wraps: true },
  ];
  const meaning = note(
    `Effects through wires: ${formatCount(anomalies.effects)}. ` +
      "An anomaly is an effect whose stamp is not after its cause's.",
  );
  const kinds = Object.keys(KINDS) as StampKind[];
  return tableSection("anomalies", "Anomalies", columns, kinds, meaning);
};
