import type { Rating } from "../../firmware/core/api.js";
import type { SyncMode } from "../install/peer-mode.js";

export { NODEMCU_BOARD } from "../boards/profiles.js";

/** Boards on a desk, and what they share. It holds no password. */
export interface Bench {
  /** `mqtt://HOST:PORT`, as this machine reaches it. */
  broker: string;
  prefix: string;
  /** One login for every board, on an outside broker. Without it, each is issued its own. */
  username?: string;
  /** Without it, the boards' networks are left alone. */
  wifi?: { ssid: string };
  intervalMs?: number;
  /** The `timezone`, as the boards' settings hold it. */
  zone?: string;
  /** Without it, `peer` for an app that loads the peer module, and otherwise `gateway`. */
  sync?: SyncMode;
  peer?: { minDelayMs?: number; jumpMaxMs?: number };
  nodes: BenchNode[];
}

export interface BenchNode {
  id: string;
  /** A serial port's path, or `tcp://HOST:PORT`. Only a command that opens none takes it empty. */
  device: string;
  baud?: number;
  /** A profile's name, or NODEMCU_BOARD. Without it, the board is asked. */
  board?: string;
  /** A path that can be opened from the current folder. Without it, the board only keeps time. */
  app?: string;
  /** The path of a script that starts an add-on network module. */
  network?: string;
  /** Keeps an ESP32's Bluetooth on, behind a locked console. */
  bluetooth?: boolean;
  /** The path of a NodeMCU firmware's `luac.cross`. With it, the modules go in LFS. */
  luacCross?: string;
  /** Laid over the profile's. */
  rating?: Partial<Rating>;
  config: Record<string, unknown>;
  /** The peers that it follows. Without it, all. */
  neighbours?: string[];
}
