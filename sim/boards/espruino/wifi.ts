/** `require("Wifi")`: a station that joins any network it is given. */
import { isDeepStrictEqual } from "node:util";
import type { Boot } from "./boot.js";
import { apiObject, unemulatedMembers } from "./not-emulated.js";
import { Pinger } from "./ping.js";
import { listenersOf, setListeners } from "./realm.js";

type Callback = (...values: unknown[]) => void;

const JOIN_MS = 100;
const POWER_SAVE_MODES = ["none", "ps-poll", "min", "max"];
const RSSI_DBM = -60;
const SEARCH_MS = 3000;
const UNEMULATED = {
  esp: unemulatedMembers("Wifi"),
  at: unemulatedMembers("Wifi", ["setConfig", "getStatus", "getDetails", "save"]),
};

const BLUETOOTH_ABORT =
  "ESP-IDF aborts when power saving is turned off while Bluetooth is on, so the board would restart without end";
/** The event under which `ping` keeps its callback. */
const PING_REPORT = "pingReport";

interface Network {
  ssid: string;
  password: string;
}

/** The radio's own state, which outlives `load()`. */
export class Station {
  isJoined = false;
  /** As the last `connect` gave it. */
  network: Network | undefined;
  readonly config = { powersave: "ps-poll" };
}

export class Wifi {
  readonly module: object;
  private readonly station: Station;

  constructor(
    private readonly boot: Boot,
    private readonly radio: "esp" | "at",
  ) {
    const { realm } = boot;
    const { on, emit, removeListener, removeAllListeners } = realm.object({}) as Record<
      string,
      Callback
    >;
    const { station } = boot.board;
    const { config } = station;
    this.station = station;
    const answer = (value: object, callback?: Callback): object => {
      if (callback) realm.defer(() => (radio === "at" ? callback(null, value) : callback(value)));
      return value;
    };
    const acknowledge = (callback?: Callback): void => callback && realm.defer(callback);
    const espOnly = {
      setConfig: (settings: { powersave?: string }) => {
        const { powersave = config.powersave } = settings;
        if (!POWER_SAVE_MODES.includes(powersave)) throw new Error("Unknown powersave mode");
        if (powersave === "none" && boot.board.isBluetoothOn)
          boot.stopAt(new Error(BLUETOOTH_ABORT));
        Object.assign(config, settings, { powersave });
        boot.backend.setPowerSave?.(powersave !== "none");
      },
      // There is no saved state for this to change.
      save: () => {},
      getDetails: (callback?: Callback) =>
        answer(
          {
            rssi: RSSI_DBM,
            status: "off",
            ...(station.isJoined && { ...station.network, status: "connected" }),
          },
          callback,
        ),
      getStatus: (callback?: Callback) =>
        answer({ ...config, station: this.station.isJoined ? "connected" : "off" }, callback),
    };
    const pinger = new Pinger(boot, (totals) => this.emit(PING_REPORT, totals));
    this.module = apiObject(UNEMULATED[radio], {
      on,
      emit,
      removeListener,
      removeAllListeners,
      connect: (ssid: string, options?: Partial<Network> | Callback, callback?: Callback) =>
        typeof options === "function"
          ? this.join({ ssid, password: "" }, options)
          : this.join({ ssid, password: options?.password ?? "" }, callback),
      disconnect: (callback?: Callback) => {
        if (this.station.isJoined) boot.backend.leaveWifi?.();
        this.lose();
        acknowledge(callback);
      },
      getIP: (callback?: Callback) =>
        answer({ ip: this.station.isJoined ? "192.0.2.2" : "0.0.0.0" }, callback),
      // There is no access point or name service for these to change.
      stopAP: acknowledge,
      setHostname: (_name: string, callback?: Callback) => acknowledge(callback),
      ...(radio === "esp" && espOnly),
      ...(boot.chip.family === "ESP32" && {
        ping: (address: unknown, callback?: Callback) => {
          pinger.start(address);
          if (callback) setListeners(this.module, PING_REPORT, [callback]);
        },
      }),
    });
    // Espressif's radios start in modem sleep.
    boot.backend.setPowerSave?.(radio === "esp" && config.powersave !== "none");
  }

  lose(): void {
    if (!this.station.isJoined) return;
    this.station.isJoined = false;
    // An Espruino WiFi listens for "WIFI DISCONNECTED", and its radio says "WIFI DISCONNECT".
    if (this.radio === "esp") this.boot.post(() => this.emit("disconnected"));
  }

  private join(network: Network, callback?: Callback): void {
    const { boot, station } = this;
    const isSame = isDeepStrictEqual(network, station.network);
    station.network = network;
    // An ESP32 stays where it is, and calls back only when it gets a new address.
    if (station.isJoined && boot.chip.family === "ESP32") return;
    if (station.isJoined && isSame && this.radio === "esp") {
      return callback && boot.realm.defer(() => callback(null));
    }
    const inRange = boot.backend.hasWifi?.() ?? true;
    const finish = (): void => {
      this.station.isJoined = inRange;
      if (inRange) this.emit("connected");
      callback?.(inRange ? null : "no_ap_found");
    };
    const joinMs = boot.backend.joinMs?.() ?? JOIN_MS;
    boot.timers.addHardware(inRange ? joinMs : SEARCH_MS, () => boot.post(finish));
  }

  private emit(event: string, details = this.boot.realm.object({})): void {
    for (const listener of listenersOf(this.module, event)) listener(details);
  }
}
