/** The part `driftlock-replica`, which a group loads for its first `replicate`. */
import type { Replicate } from "../core/group/port.js";
import type { ReplicaPort } from "../core/replica/machine.js";
import { replicate } from "../core/replica/replica.js";
import { filter, isName, warn } from "./library.js";
import { callApp, setTimer } from "./scheduling.js";

const board = process.env.BOARD;

const platform: ReplicaPort = {
  values: require("driftlock-values"),
  // By the speeds of toolchain/boards/profiles.ts. Any other board is taken for a Pico.
  workPerMs: board === "LINUX" ? 240 : board === "ESP32C3" ? 6.5 : /^ESP32/.test(board) ? 10 : 3.4,
  setTimer,
  callApp,
  isName,
  keep: filter,
  cut: (text, offset, length) => text.substr(offset, length),
  warn,
};

exports.replicate = ((link, name, initial, reducer, options) =>
  replicate(link, name, initial, reducer, options, platform)) satisfies Replicate;
