/** One emulated Espruino board that `flash` has set up, on a desk's rig. */
import { expect } from "vitest";
import { DESK_SILENCE_MS_MAX } from "../../../../firmware/core/update/wire.js";
import { Board } from "../../../../sim/boards/espruino/board.js";
import { Random } from "../../../../sim/physics/random.js";
import { findProfile } from "../../../../toolchain/boards/profiles.js";
import { boardSettings } from "../../../../toolchain/install/board-files.js";
import { DeskRig, FLASH_COUNTER } from "../../desk-rig.js";
import { APP, isAppCode, KEY, SYNC_MS } from "./files.js";

export { DESK } from "../../desk-rig.js";

export class UpdatedBoard extends DeskRig {
  readonly board: Board;
  readonly settings;
  onAppStart = () => {};

  constructor(
    name = "ESP8266_4MB",
    app = { code: APP("old"), modules: ["driftlock-calendar"] },
    wantsPeak = false,
  ) {
    super();
    const profile = findProfile(name);
    const random = Random.fromSeed(1);
    this.settings = boardSettings(profile, {
      id: "lamp0001",
      broker: "mqtt://192.168.1.2:1883",
      prefix: "driftlock",
      ssid: "workshop",
      wifiPassword: "wifi-secret",
      config: { level: 1 },
    });
    this.board = new Board(
      {
        profile,
        settings: this.settings,
        app: { path: "app.js", ...app },
        bluetooth: false,
        wantsPeak,
        updates: { key: KEY, counter: FLASH_COUNTER },
        random: () => random.next(),
        onClock: () => this.onAppStart(),
      },
      this,
    );
    this.board.storage.write("notes", "mine ".repeat(60));
    this.board.storage.write("driftlock.out1.0", "10003t#a123456", 0, 300);
    this.start(false);
    this.site.run(1500);
  }

  /** The files that an update may change, by name. */
  appFiles(): Record<string, string> {
    const isApps = ([name]: string[]) => isAppCode(name) || name === "driftlock.json";
    return Object.fromEntries([...this.files].filter(isApps));
  }

  /** It gives up once the board has had time to tire of two desks. */
  runUntilSettled(): void {
    const deadlineMs = this.rawMs() + 2 * DESK_SILENCE_MS_MAX + SYNC_MS;
    const isSettled = () =>
      !this.files.has("driftlock.updating") && this.board.observeClock()?.status() === "synced";
    do this.site.run(500);
    while (!isSettled() && this.rawMs() < deadlineMs);
  }

  /** No update is under way, the clock is synced, and no compaction can move code. */
  expectSettled(): void {
    const names = [...this.files.keys()];
    expect(names.filter((name) => /^driftlock\.(updating|moving|copy)$/.test(name))).toEqual([]);
    expect(this.board.observeClock()?.status()).toBe("synced");
    expect(this.files.get("notes")).toBe("mine ".repeat(60));
    expect(this.files.get("driftlock.out1.0")).toBe("10003t#a123456".padEnd(300, "\xff"));
    const { storage } = this.board;
    const { onCompact } = storage;
    storage.onCompact = (moved) => expect(moved.filter(isAppCode)).toEqual([]);
    storage.compact();
    storage.onCompact = onCompact;
    expect(names.indexOf("notes")).toBeGreaterThan(names.findLastIndex(isAppCode));
    expect(this.failures).toEqual([]);
  }
}
