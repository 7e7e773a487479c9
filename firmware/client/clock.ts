import type { Clock } from "../core/api.js";
import { type ClockLink, clockMethods, startClock } from "../core/clock.js";
import type { Platform } from "./platform.js";
import { ClientPort } from "./port.js";
import { type ClientSettings, completeSettings } from "./settings.js";
import { warn } from "./warn.js";

const ports = new WeakMap<Clock, ClientPort>();
/** Those that have not finished closing, by id and broker. */
const closingPorts = new Map<string, ClientPort>();

export function connectOn(platform: Platform, given: ClientSettings): Clock {
  const settings = completeSettings(given, platform);
  const { id, prefix, config, dataDir } = settings;
  // It still has the store and the session that this one needs.
  const node = JSON.stringify([id, ...settings.addresses.map(({ name }) => name).sort()]);
  closingPorts.get(node)?.leave();
  const store =
    settings.store ??
    platform.openStore(id, dataDir, () => {
      warn(id, "closed, because another node has taken this id");
      clock.close();
      port.leave();
    });
  let caughtCount = 0;
  const onError = (error: unknown): void => {
    caughtCount++;
    settings.onError(error);
  };
  const port = new ClientPort({ ...settings, onError }, platform, store);
  const rateTolerance = settings.rating.tolerancePpm / 1e6;
  const methods = clockMethods(port.state);
  const bounds: Clock["bounds"] = (stampMs) => {
    const exact = methods.bounds(stampMs);
    if (!exact || stampMs === undefined) return exact;
    const doubtMs = port.ticks.doubtAtStampMs?.(stampMs) ?? 0;
    return { ...exact, earliest: exact.earliest - doubtMs, latest: exact.latest + doubtMs };
  };
  const close: Clock["close"] = (options, fn) => {
    methods.close(options, fn);
    closingPorts.set(node, port);
    port.close(() => closingPorts.get(node) === port && closingPorts.delete(node));
  };
  const clock: ClockLink = { id, prefix, config, rateTolerance, ...methods, bounds, close };
  Object.defineProperty(clock, "uncaughtCount", {
    get: () => caughtCount + platform.countUncaught(),
  });
  try {
    startClock(port.state, settings);
  } catch (error) {
    port.close();
    throw error;
  }
  ports.set(clock, port);
  return clock;
}

/** For the modules that are built on a clock. */
export function portOf(clock: Clock): ClientPort {
  const port = ports.get(clock);
  if (!port) throw new TypeError("driftlock: pass the clock that connect() returned");
  return port;
}
