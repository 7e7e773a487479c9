import type { GroupPort, Replicate } from "../core/group/port.js";
import { NAME_LENGTH_MAX } from "../core/limits.js";
import { drawNumber, filter, warn } from "./library.js";
import { callApp, setTimer } from "./scheduling.js";

function isName(text: string): boolean {
  return typeof text === "string" && text.length <= NAME_LENGTH_MAX && /^[\w-]+$/.test(text);
}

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
