/** The NodeMCU's updater against the real sender and plan, on the emulated board. */
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import {
  START_FILE,
  UPDATING_FILE,
  WAY_BACK_FILE,
} from "../../../firmware/core/update/nodemcu-files.js";
import {
  BAD_MAC,
  DESK_SILENCE_MS_MAX,
  LOW_MEMORY,
  MAC_DIGITS,
} from "../../../firmware/core/update/wire.js";
import { LuaBoard, type LuaBoardOptions } from "../../../sim/boards/nodemcu/lua-board.js";
import { Random } from "../../../sim/physics/random.js";
import { boardSettings } from "../../../toolchain/install/board-files.js";
import { buildLiteral, filesOf, loadBytecode } from "../../../toolchain/install/lua-modules.js";
import { replaceableFiles } from "../../../toolchain/install/lua-updater.js";
import { sign } from "../../../toolchain/update/messages.js";
import { checksumOf, luaRelease } from "../../../toolchain/update/nodemcu.js";
import type { UpdateTarget } from "../../../toolchain/update/release.js";
import { DESK, DeskRig, FLASH_COUNTER } from "../desk-rig.js";
import { KEY, STEADY_MS } from "../espruino/update/files.js";
import { ATTACH, CONNECT, luaApp, PROFILE } from "./rig.js";

const LINK = { id: "lamp0001", broker: "mqtt://127.0.0.1:1883", prefix: "driftlock" };
const SECRETS = { ssid: "workshop", wifiPassword: "wifi-secret", password: "mqtt-secret" };
const saying = (word: string, start = CONNECT) => `${start}\nprint("${word} " .. clock.config.n)`;
const OLD = saying("old");
/** It takes two chunks. */
const NEW = `${saying("new")} -- ${"é,\0".repeat(200)}`;
const SLEEP = `\nclock.on("sync", function() clock.close({ sleepMs = 5000 }, function() node.dsleep(5e6) end) end)`;
const KIND_AT = 1 + MAC_DIGITS;
const UPDATE_PEAK_BYTES_MAX = 39_000;
const SPARE_MODULE = "driftlock-spare.lc";

class UpdatedLua extends DeskRig {
  readonly board: LuaBoard;

  constructor(code = OLD, options: Partial<LuaBoardOptions> = {}) {
    super();
    const random = Random.fromSeed(1);
    this.board = new LuaBoard(
      {
        profile: PROFILE,
        settings: boardSettings(PROFILE, { ...LINK, ...SECRETS, config: { n: 1 } }),
        app: luaApp(code),
        updates: { key: KEY, counter: FLASH_COUNTER },
        random: () => random.next(),
        wantsPeak: false,
        ...options,
      },
      this,
    );
    this.files.set("notes", "mine").set(SPARE_MODULE, "an earlier build's");
    this.start(false);
    this.site.run(2500);
  }

  /** As `driftlock update` would, with a bench whose config is `n`. */
  install(code: string, n = 2, isGone?: () => boolean, more: object = {}) {
    const bench = { ...LINK, wifi: { ssid: SECRETS.ssid }, nodes: [] };
    const target = { bench, node: { id: LINK.id, config: { n } }, ...more };
    const release = luaRelease(target as unknown as UpdateTarget, luaApp(code));
    return this.update([], isGone, { planFor: (inventory) => release.planFor(inventory, KEY) });
  }

  /** All but the updater's notes and its way back. */
  lastingFiles(): Record<string, string> {
    const isLasting = ([name]: string[]) => !/^driftlock\.(u\d|old)/.test(name);
    return Object.fromEntries([...this.files].filter(isLasting));
  }

  settle(): void {
    const deadlineMs = this.rawMs() + 3 * DESK_SILENCE_MS_MAX;
    const status = () => this.board.observeClock()?.status();
    do this.site.run(250);
    while ((this.files.has(UPDATING_FILE) || status() !== "synced") && this.rawMs() < deadlineMs);
    expect(status()).toBe("synced");
  }
}

function filesOfBoardWith(code: string, n: number): Record<string, string> {
  const settings = boardSettings(PROFILE, { ...LINK, config: { n } });
  return Object.fromEntries(replaceableFiles(luaApp(code), settings));
}

test("only changed files travel, with no secret, and a rollback undoes them once", () => {
  const rig = new UpdatedLua();
  const before = rig.lastingFiles();
  const outcome = rig.install(NEW);
  expect(outcome?.kind === "kept" && outcome.plan.changed.map(({ name }) => name)).toEqual([
    "driftlock-settings.lua",
    "app.lua",
    "driftlock.build",
    SPARE_MODULE,
  ]);
  expect(rig.lastingFiles()).toEqual({
    ...before,
    ...filesOfBoardWith(NEW, 2),
    [SPARE_MODULE]: undefined,
  });
  expect([...rig.sent, ...rig.heard].join()).not.toMatch(new RegExp(`secret|${KEY}`));
  const { boots } = rig;
  expect([rig.install(NEW)?.kind, rig.boots]).toEqual(["unchanged", boots]);
  expect(rig.update()?.kind).toBe("undone");
  expect(rig.lastingFiles()).toEqual(before);
  expect(rig.update()).toMatchObject({ kind: "refused", cause: "nothing to undo" });
  expect([rig.lines, rig.failures]).toEqual([["old 1", "new 2", "old 1"], []]);
});

test.each([
  ["at its top", `${CONNECT}\n\nerror("boom")`, /^threw r1,0,\w{8},1,0,0,3:0.*,boom$/],
  ["in a timer", `${CONNECT}\ntmr.create():alarm(900, 0, function() x.y() end)`, /^threw .*,2:0/],
  ["by never connecting", "x = 1", /^no connect$/],
  ["by never syncing", 'require("driftlock").connect({ prefix = "other" })', /^no sync$/],
  ["by sleeping too soon", `${CONNECT} node.dsleep(1e6)`, /^no sync$/],
  [
    "by leaving no heap for the next update",
    `${CONNECT} clock.on("sync", function() while node.heap() > 9500 do x = { x } end end)`,
    /^no memory$/,
  ],
  [
    "by sleeping with no heap for the next update",
    `${CONNECT} ${SLEEP} clock.on("sync", function() while node.heap() > 6000 do x = { x } end end)`,
    /^no memory$/,
  ],
  [
    "by a loop that feeds the watchdog",
    `${CONNECT} while true do tmr.delay(1e6) end`,
    /^restarted$/,
  ],
  [
    "just before its trial ends",
    `${CONNECT} local restart = node.restart
    node = setmetatable({ restart = function() tmr.create():alarm(100, 0, restart) end }, { __index = node })
    clock.on("sync", function() tmr.create():alarm(${STEADY_MS - 50}, 0, function() error("late") end) end)`,
    /^threw .*late$/,
  ],
  ["by restarting", `${CONNECT} clock.on("sync", node.restart)`, /^restarted$/],
])("an app that fails %s is sent back", (_name, code, cause) => {
  const rig = new UpdatedLua();
  const before = rig.lastingFiles();
  expect(rig.install(code)).toMatchObject({ kind: "failed", cause: expect.stringMatching(cause) });
  expect(rig.lastingFiles()).toEqual(before);
  expect(rig.lines.at(-1)).toBe("old 1");
});

test("the way back needs no room", () => {
  const old = `${OLD} -- ${"long ".repeat(400)}`;
  const rig = new UpdatedLua(old, { profile: { ...PROFILE, storageBytes: 100_000 } });
  const before = rig.lastingFiles();
  rig.install(
    `${CONNECT} local log = file.open("log", "a") while log:write(("x"):rep(2048)) do end`,
    2,
    () => rig.files.has("log"),
  );
  rig.settle();
  expect({ ...rig.lastingFiles(), log: undefined }).toEqual(before);
});

test("a way back that lacks a file is not taken, so the new app stays whole", () => {
  const rig = new UpdatedLua();
  rig.install(`file.remove("${WAY_BACK_FILE}2") ${NEW}`);
  const fresh = rig.lastingFiles();
  expect(rig.update()).toMatchObject({ kind: "refused", cause: "nothing to undo" });
  expect([rig.lastingFiles(), rig.lines.at(-1), rig.failures]).toEqual([fresh, "new 2", []]);

  const tidy = `file.remove("${WAY_BACK_FILE}1") ${CONNECT} error("boom")`;
  expect(rig.install(tidy)).toMatchObject({ kind: "failed", cause: "nothing to undo" });
  expect(rig.lastingFiles()).toMatchObject(filesOfBoardWith(tidy, 2));
});

test("a sleeper takes it at a wake, and keeps it", () => {
  const rig = new UpdatedLua(OLD + SLEEP);
  expect(rig.install(saying("new") + SLEEP)?.kind).toBe("kept");
  expect([rig.lines.at(-1), rig.failures]).toEqual(["new 2", []]);
});

test("a replay, an altered chunk and another key change nothing", () => {
  const rig = new UpdatedLua();
  const altered = new Set<string>();
  rig.carry = (payload) => {
    if (payload[KIND_AT] !== "D" || altered.has(payload)) return payload;
    altered.add(payload);
    return `${payload.slice(0, -1)}~`;
  };
  expect(rig.install(NEW)?.kind).toBe("kept");
  expect(rig.heard.filter((text) => text === BAD_MAC)).toHaveLength(altered.size);
  expect(rig.files.get("app.lua")).toBe(NEW);
  rig.update();
  const { boots, writes } = rig;
  const foreign = sign("0".repeat(32), { kind: "B", counter: 999, step: 0, fields: [] });
  for (const payload of [...rig.sent, ...rig.heard, foreign, "u", "u-"]) {
    rig.site.publish(DESK, payload);
    rig.site.run(100);
  }
  expect([rig.boots, rig.writes, rig.failures]).toEqual([boots, writes, []]);
});

test("no plan may write what only flash does, or a user's file", () => {
  const rig = new UpdatedLua();
  const before = rig.lastingFiles();
  for (const name of ["init.lua", "driftlock.key", "driftlock-update.lc", "notes"]) {
    const planFor = () => ({ changed: [{ name, text: "x" }], unchanged: [], checksumOf });
    expect(rig.update([], undefined, { planFor })).toMatchObject({
      cause: `only flash writes ${name}`,
    });
    rig.settle();
    expect(rig.lastingFiles()).toEqual(before);
  }
});

test("what cannot be updated is refused beforehand", () => {
  const refusalOf = (rig: UpdatedLua, code: string, more?: object) => {
    const outcome = rig.install(code, 2, undefined, more);
    expect([rig.boots, rig.writes]).toEqual([1, 0]);
    return outcome?.kind === "unfit" ? outcome.error.message : outcome?.kind;
  };
  const rig = new UpdatedLua();
  expect(refusalOf(rig, ATTACH)).toMatch(/modules in LFS.*driftlock flash/s);
  expect(refusalOf(rig, NEW, { wifiPassword: "other" })).toContain("Wi-Fi password");
  expect(refusalOf(rig, `${NEW}${" ".repeat(PROFILE.storageBytes)}`)).toContain("too full");
  expect(refusalOf(new UpdatedLua(OLD, { hasCrypto: false }), NEW)).toBe("no updater");

  const inLfs = new UpdatedLua(saying("old", ATTACH));
  const group = `${ATTACH} require("driftlock-group")`;
  expect(refusalOf(inLfs, group)).toMatch(/needs driftlock-group in LFS.*driftlock flash/s);
  expect(inLfs.install(saying("new", ATTACH))?.kind).toBe("kept");
  expect([inLfs.lines, inLfs.failures]).toEqual([["old 1", "new 2"], []]);
});

test("another version's modules are replaced in files, and refused in LFS", () => {
  const rig = new UpdatedLua(OLD, { wantsPeak: true });
  const nameEarlierBuild = () => {
    const start = rig.files.get(START_FILE) as string;
    rig.files.set(START_FILE, start.replace(buildLiteral(), '"earlier"'));
  };
  nameEarlierBuild();
  for (const name of filesOf(["driftlock"])) rig.files.set(`${name}.lc`, `${loadBytecode(name)}\0`);
  expect(rig.install(NEW)?.kind).toBe("kept");
  expect(rig.lastingFiles()).toMatchObject(filesOfBoardWith(NEW, 2));
  expect(rig.board.heapPeakBytes).toBeLessThan(UPDATE_PEAK_BYTES_MAX);

  nameEarlierBuild();
  rig.board.lfs.set("driftlock-build", 'return "earlier"');
  rig.cutPower();
  rig.settle();
  expect(rig.install(OLD)).toMatchObject({
    error: { message: expect.stringContaining("another version of driftlock from its LFS") },
  });
});

test("the updater holds no heap at rest, and an app that has little is never run out of it", () => {
  const rig = new UpdatedLua();
  expect(rig.board.heapBytes).toBeLessThanOrEqual(
    new UpdatedLua(OLD, { updates: undefined }).board.heapBytes,
  );
  const answers = new Set<string>();
  while (!answers.has(LOW_MEMORY) && rig.failures.length === 0) {
    rig.board.type('ballast = { ballast, ("x"):rep(20) .. node.heap() }');
    rig.site.publish(DESK, sign(KEY, { kind: "I", counter: 1, step: 0, fields: [] }));
    rig.site.run(20);
    const answer = rig.heard.pop() as string;
    answers.add(answer.length > 100 ? "listed" : answer.slice(-5));
  }
  expect([[...answers], rig.failures]).toEqual([["listed", "i,1,0", LOW_MEMORY], []]);
  rig.board.type("ballast = ballast[1][1][1][1]");
  expect([rig.install(NEW)?.kind, rig.failures]).toEqual(["kept", []]);
});

test("a cut in any write of an update, a failed trial or a rollback leaves one app whole", () => {
  const rig = new UpdatedLua();
  const [flashed, old] = [new Map(rig.files), rig.lastingFiles()];
  rig.install(NEW);
  const [updated, fresh] = [new Map(rig.files), rig.lastingFiles()];
  const jobs = [
    { from: flashed, whole: [old, fresh], run: () => rig.install(NEW) },
    { from: updated, whole: [fresh], run: () => rig.install("error()", 3) },
    { from: updated, whole: [old, fresh], run: () => rig.update() },
  ];
  let cutCount = 0;
  for (const { from, whole, run } of jobs) {
    // What a cut in each write leaves, found in one run.
    const leftovers = new Map<string, Map<string, string>>();
    let last = new Map(from);
    const record = () => {
      const now = new Map(rig.files);
      const torn = new Map(now);
      for (const [name, text] of now) {
        const kept = text.startsWith(last.get(name) ?? "") ? (last.get(name)?.length ?? 0) : 0;
        torn.set(name, text.slice(0, (kept + text.length) >> 1));
      }
      for (const each of [torn, now]) leftovers.set(JSON.stringify([...each]), each);
      last = now;
      return undefined;
    };
    rig.restartWith(from);
    rig.settle();
    rig.tearsWrite = record;
    run();
    record();
    rig.tearsWrite = () => undefined;
    for (const stored of leftovers.values()) {
      rig.restartWith(stored);
      rig.site.run(500);
      // This boot waits for a desk, or tries the app. A second cut ends either.
      if (rig.files.has(UPDATING_FILE)) rig.restartWith(new Map(rig.files));
      if (rig.files.has(UPDATING_FILE)) rig.site.run(500);
      expect(whole.some((files) => isDeepStrictEqual(files, rig.lastingFiles()))).toBe(true);
      cutCount++;
    }
  }
  expect(cutCount).toBeGreaterThan(100);
});

test("the desk carries on when the power and a message are lost, at each message up to the trial", () => {
  const rig = new UpdatedLua();
  let isCommitted = false;
  for (let cutAt = 1; !isCommitted; cutAt++) {
    let count = 0;
    rig.carry = (payload) => {
      if (++count !== cutAt) return payload;
      isCommitted = payload[KIND_AT] === "k" && rig.sent.at(-1)?.[KIND_AT] === "C";
      rig.site.queue.after(0, () => rig.cutPower());
      return undefined;
    };
    expect([cutAt, rig.install(OLD, cutAt + 1)?.kind]).toEqual([cutAt, "kept"]);
    expect(rig.lines.at(-1)).toBe(`old ${cutAt + 1}`);
  }
  expect(rig.failures).toEqual([]);
});

test("a board whose desk has gone goes back by itself", () => {
  const rig = new UpdatedLua();
  const before = rig.lastingFiles();
  rig.install(NEW, 2, () => rig.sent.some((text) => text[KIND_AT] === "D"));
  expect(rig.files.has("app.lua")).toBe(false);
  rig.settle();
  expect(rig.lastingFiles()).toEqual(before);
});

test("another login is refused, and the board's own is not", () => {
  const install = (username: string, mqttPassword: string) =>
    new UpdatedLua().install(NEW, 2, undefined, { bench: { ...LINK, username }, mqttPassword });
  expect(install("boards", SECRETS.password).error.message).toContain("login is not");
  expect(install(LINK.id, "other").error.message).toContain("MQTT password is not");
  expect(install(LINK.id, SECRETS.password)).toMatchObject({ kind: "kept" });
});
