/** The part `driftlock-reports`, which order loads for the first report that must outlast an outage. */
import type { OrderPort } from "../core/order/port.js";
import { keepReports } from "../core/order/reports.js";
import { readSettings } from "./settings.js";

let keep: ((text: string) => void) | undefined;

exports.keepReport = ((clock, topic, text) => {
  keep = keep ?? keepReports(clock, topic, setTimeout, readSettings().packetBytesMax);
  keep(text);
}) satisfies OrderPort["keepReport"];
