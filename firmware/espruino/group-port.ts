import type { GroupPort, Replicate } from "../core/group/port.js";
import { drawNumber, filter, isName, warn } from "./library.js";
import { callApp, setTimer } from "./scheduling.js";

function loadReplicas(): Replicate {
  return require("driftlock-replica").replicate;
}

export const port: GroupPort = {
  setTimer,
  callApp,
  toJson: JSON.stringify,
  fromJson: JSON.parse,
  random: drawNumber,
  isName,
  filter,
  warn,
  loadReplicas,
};
