/** The module `driftlock`: the core on Espruino's clock, timers, Storage and sockets. */
import type { Clock, Settings } from "../core/api.js";
import { allowForLostTime } from "../core/bound.js";
import { exposeClock, reportConnected, reportDisconnected, startClock } from "../core/clock.js";
import type { Port } from "../core/port.js";
import { fault } from "../core/timekeeper.js";
import { DEFAULT_INTERVAL_MS, DEFAULT_PREFIX } from "../core/wire.js";
import { close, publish, startConnection, subscribe } from "./mqtt-client.js";
import { guardClock, rawMs } from "./raw-clock.js";
import { callApp, setTimer } from "./scheduling.js";

const SETTINGS_FILE = "driftlock.json";
const SETTINGS_FORMAT = 1;
const PACKET_BYTES_MAX_DEFAULT = 2048;

/** No clock times a `setTime` call. This allows for a slow board being interrupted in one. */
const SET_TIME_MS_MAX = 10;

let clock: Clock | undefined;

exports.connect = (overrides?: Partial<Settings>): Clock => {
  if (clock) return clock;
  const settings = Object.assign(
    {
      format: SETTINGS_FORMAT,
      prefix: DEFAULT_PREFIX,
      intervalMs: DEFAULT_INTERVAL_MS,
      packetBytesMax: PACKET_BYTES_MAX_DEFAULT,
      config: {},
    },
    require("Storage").readJSON(SETTINGS_FILE) || {},
    overrides || {},
  ) as Settings & { format: number };
  const rating = settings.rating;
  if (
    settings.format !== SETTINGS_FORMAT ||
    !(settings.id && settings.broker && rating && rating.tolerancePpm + rating.stabilityPpm > 0)
  ) {
    throw new Error("driftlock: settings need format 1, id, broker and rating");
  }
  const port: Port = {
    rawMs,
    bootId: 0,
    setTimer,
    callApp,
    publish,
    subscribe,
    close,
    load: (name) => require("Storage").read(name),
    save: (name, text) => {
      try {
        return require("Storage").write(name, text);
      } catch {
        return false;
      }
    },
    encode: (fields) => fields.join(),
    decode: (text) => text.split(",").map(Number),
  };
  const state = startClock(port, settings);
  guardClock(
    () => {
      allowForLostTime(state.evidence, SET_TIME_MS_MAX);
      allowForLostTime(state.youngerEvidence, SET_TIME_MS_MAX);
      if (state.sentRawMs !== undefined) state.sentRawMs -= SET_TIME_MS_MAX;
    },
    () => fault(state),
  );
  startConnection(
    settings,
    port,
    () => reportConnected(state),
    (cause) => reportDisconnected(state, cause),
  );
  clock = exposeClock(state, settings);
  return clock;
};
