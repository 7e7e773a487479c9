/** The part `driftlock-replica`, which a group loads for its first `replicate`. */
import type { Replicate } from "../core/group/port.js";
import type { ReplicaPort } from "../core/replica/machine.js";
import { replicate } from "../core/replica/replica.js";
import { filter, isName, warn } from "./library.js";
import { callApp, setTimer } from "./scheduling.js";

const platform: ReplicaPort = {
  values: require("driftlock-values"),
  setTimer,
  callApp,
  isName,
  keep: filter,
  cut: (text, offset, length) => text.substr(offset, length),
  warn,
};

exports.replicate = ((link, name, initial, reducer, options) =>
  replicate(link, name, initial, reducer, options, platform)) satisfies Replicate;
