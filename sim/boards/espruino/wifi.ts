/** `require("Wifi")`: a station that joins any network it is given. */
import type { Boot } from "./boot.js";
import { apiObject, unemulatedMembers } from "./not-emulated.js";
import { listenersOf } from "./realm.js";

type Callback = (...values: unknown[]) => void;

const JOIN_MS = 100;
const POWER_SAVE_MODES = ["none", "ps-poll", "min", "max"];
const RSSI_DBM = -60;
const SEARCH_MS = 3000;
const UNEMULATED = {
  esp: unemulatedMembers("Wifi"),
  at: unemulatedMembers("Wifi", ["setConfig", "getStatus", "getDetails", "save"]),
};

export class Wifi {
  readonly module: object;
  private isJoined = false;

  constructor(
    private readonly boot: Boot,
    private readonly radio: "esp" | "at",
  ) {
    const { realm } = boot;
    const { on, emit, removeListener, removeAllListeners } = realm.object({}) as Record<
      string,
      Callback
    >;
    const config = { powersave: "ps-poll" };
    const answer = (value: object, callback?: Callback): object => {
      if (callback) realm.defer(() => (radio === "at" ? callback(null, value) : callback(value)));
      return value;
    };
    const acknowledge = (callback?: Callback): void => callback && realm.defer(callback);
    const espOnly = {
      setConfig: (settings: { powersave?: string }) => {
        const { powersave = config.powersave } = settings;
        if (!POWER_SAVE_MODES.includes(powersave)) throw new Error("Unknown powersave mode");
        Object.assign(config, settings, { powersave });
        boot.backend.setPowerSave?.(powersave !== "none");
      },
      // There is no saved state for this to change.
      save: () => {},
      getDetails: (callback?: Callback) =>
        answer({ status: this.isJoined ? "connected" : "off", rssi: RSSI_DBM }, callback),
      getStatus: (callback?: Callback) =>
        answer({ ...config, station: this.isJoined ? "connected" : "off" }, callback),
    };
    this.module = apiObject(UNEMULATED[radio], {
      on,
      emit,
      removeListener,
      removeAllListeners,
      connect: (_ssid: string, options?: object | Callback, callback?: Callback) =>
        this.join(typeof options === "function" ? (options as Callback) : callback),
      disconnect: (callback?: Callback) => {
        if (this.isJoined) boot.backend.leaveWifi?.();
        this.lose();
        acknowledge(callback);
      },
      getIP: (callback?: Callback) =>
        answer({ ip: this.isJoined ? "192.0.2.2" : "0.0.0.0" }, callback),
      // There is no access point or name service for these to change.
      stopAP: acknowledge,
      setHostname: (_name: string, callback?: Callback) => acknowledge(callback),
      ...(radio === "esp" && espOnly),
    });
    // Espressif's radios start in modem sleep.
    boot.backend.setPowerSave?.(radio === "esp");
  }

  lose(): void {
    if (!this.isJoined) return;
    this.isJoined = false;
    // An Espruino WiFi listens for "WIFI DISCONNECTED", and its radio says "WIFI DISCONNECT".
    if (this.radio === "esp") this.boot.post(() => this.emit("disconnected"));
  }

  private join(callback?: Callback): void {
    const { boot } = this;
    const inRange = boot.backend.hasWifi?.() ?? true;
    const finish = (): void => {
      this.isJoined = inRange;
      if (inRange) this.emit("connected");
      callback?.(inRange ? null : "no_ap_found");
    };
    const joinMs = boot.backend.joinMs?.() ?? JOIN_MS;
    boot.timers.addHardware(inRange ? joinMs : SEARCH_MS, () => boot.post(finish));
  }

  private emit(event: string): void {
    for (const listener of listenersOf(this.module, event)) listener(this.boot.realm.object({}));
  }
}
