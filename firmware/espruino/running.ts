import type { Settings } from "../core/api.js";
import type { ClockState } from "../core/clock.js";

/** This boot's one clock. `connect` fills it in. */
export const running = {} as {
  state: ClockState;
  overrides?: Partial<Settings>;
  packetBytesMax: number;
};
