import { expect, test } from "vitest";
import { TRIAL_MODULE } from "../../../../firmware/espruino/update/layout.js";
import { roomNeededBytes } from "../../../../toolchain/flash/espruino/updater-files.js";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import { type Inventory, readSigned, sign } from "../../../../toolchain/update/messages.js";
import { APP, appOnly, everyKindOfChange, KEY } from "./files.js";
import { DESK, UpdatedBoard } from "./rig.js";

const kindOf = (payload: string) => readSigned(KEY, payload)?.kind;

test.each(["ESP8266_4MB", "ESP32", "ESPRUINOWIFI"])(
  "%s takes an update, and undoes it once",
  (name) => {
    const lamp = new UpdatedBoard(name);
    const old = lamp.appFiles();
    expect(lamp.update()).toEqual({ kind: "refused", cause: "nothing to undo" });
    expect(lamp.update(everyKindOfChange(lamp.settings))).toMatchObject({ kind: "kept" });
    lamp.expectSettled();
    expect(lamp.lines).toContain("new 2");
    expect(JSON.parse(lamp.files.get("driftlock.json")!)).toEqual({
      format: 1,
      ...lamp.settings,
      config: { level: 2 },
    });
    expect(["driftlock-edges", "driftlock-calendar"].map((file) => lamp.files.has(file))).toEqual([
      true,
      false,
    ]);
    expect([...lamp.sent, ...lamp.heard].join()).not.toMatch(new RegExp(`wifi-secret|${KEY}`));

    expect(lamp.update()).toEqual({ kind: "undone" });
    lamp.expectSettled();
    expect(lamp.appFiles()).toEqual(old);
    expect(lamp.update()).toEqual({ kind: "refused", cause: "nothing to undo" });
  },
);

test("replays, other keys, altered messages and the board's own words write nothing and restart nothing", () => {
  const lamp = new UpdatedBoard();
  expect(lamp.update(everyKindOfChange(lamp.settings))).toMatchObject({ kind: "kept" });
  for (const isUndone of [false, true]) {
    if (isUndone) expect(lamp.update()).toEqual({ kind: "undone" });
    const before = [lamp.boots, lamp.writes];
    const begin = { kind: "B", counter: 9999, step: 0, fields: [] };
    const forged = [
      sign("another board's", begin),
      sign(KEY, begin).replace("9999", "9998"),
      "u",
      "u,,",
    ];
    for (const payload of [...lamp.sent, ...lamp.heard, ...forged]) {
      lamp.site.publish(DESK, payload);
      lamp.site.run(100);
    }
    expect([lamp.boots, lamp.writes]).toEqual(before);
    expect(lamp.heard.slice(-forged.length)).toEqual(forged.map(() => "u!"));
  }
});

test("a chunk that is altered, or is of an earlier update, is not stored", () => {
  const lamp = new UpdatedBoard();
  lamp.update(appOnly(APP("one")));
  const stale = lamp.sent.find((payload) => kindOf(payload) === "D");
  const swaps = [(payload: string) => payload.replace("two", "bad"), () => stale];
  lamp.carry = (payload) => (kindOf(payload) === "D" && swaps.shift()?.(payload)) || payload;
  expect(lamp.update(appOnly(APP("two")))).toMatchObject({ kind: "kept" });
  expect([swaps, lamp.files.get("driftlock.app")]).toEqual([[], APP("two")]);
});

test.each([
  ["throws as it starts", "throw new Error('boom')", /^threw r1,.*boom/],
  [
    "cannot be finished",
    APP("new", "clock.on('sync',function(){setTimeout(function(){null.x},500)})"),
    /^threw /,
  ],
  ["never connects", "print(1)", /^no connect$/],
  ["clears every timer", "clearInterval()", /^no connect$/],
  ["clears the clock's timers", APP("new", "clearInterval();clock.close()"), /^no sync$/],
  [
    "reaches no broker",
    'require("driftlock").connect({broker:"mqtt://x:1",prefix:"other"})',
    /^no sync$/,
  ],
  [
    "reboots once synced",
    APP("new", "clock.on('sync',function(){setTimeout(E.reboot,300)})"),
    /^restarted$/,
  ],
  ["hangs", APP("new", "setTimeout(function(){for(;;);},100)"), /^restarted$/],
  ["sleeps unsynced", APP("new", "require('ESP8266').deepSleep(1e6)"), /^no sync$/],
])("a new app that %s is rolled back", (_, code, cause) => {
  const lamp = new UpdatedBoard();
  const old = lamp.appFiles();
  expect(lamp.update(appOnly(code))).toEqual({
    kind: "failed",
    cause: expect.stringMatching(cause),
  });
  lamp.failures.length = 0;
  lamp.expectSettled();
  expect(lamp.appFiles()).toEqual(old);
});

test("a broken clock module is rolled back too", () => {
  const lamp = new UpdatedBoard();
  expect(lamp.update([{ name: "driftlock", text: "throw 1" }])).toMatchObject({ kind: "failed" });
  expect(lamp.files.get("driftlock")).toBe(loadModule("driftlock"));
});

test("a new app that fills Storage and then fails still has a way back", () => {
  const lamp = new UpdatedBoard();
  const old = lamp.appFiles();
  const fill = `var s=require("Storage"),n=0;s.compact();[2000,40].forEach(function(b){while(s.getFree()>b+40)s.write("f"+n++,"x",0,b)});E.reboot()`;
  lamp.board.storage.write("big", "x", 0, 80_000);
  const changed = [...appOnly(fill), { name: "driftlock-calendar", text: "" }];
  expect(lamp.update(changed)).toEqual({ kind: "failed", cause: "restarted" });
  lamp.expectSettled();
  expect(lamp.appFiles()).toEqual(old);
});

test.each([
  ["ESP8266_4MB", "clock.close({sleepMs:5000},function(){require('ESP8266').deepSleep(5e6)})"],
  ["ESP8266_4MB", "setTimeout(function(){require('ESP8266').deepSleep(5e6)},100)"],
  ["ESP32", "setTimeout(function(){ESP32.deepSleep(5e6)},100)"],
])(
  "on %s, an app that syncs and calls %s is kept, and takes the next update asleep",
  (name, sleep) => {
    const lamp = new UpdatedBoard(name);
    const sleeper = (version: string) =>
      appOnly(APP(version, `clock.on("sync",function(){${sleep}})`));
    expect(lamp.update(sleeper("new"))).toMatchObject({ kind: "kept" });
    expect(lamp.lines.filter((line) => line === "new 1")).toHaveLength(2);
    expect(lamp.update(sleeper("newer"))).toMatchObject({ kind: "kept" });
    lamp.site.run(20_000);
    expect([lamp.lines.at(-1), lamp.failures]).toEqual(["newer 1", []]);
  },
);

test("the trial leaves the timers of an app that starts by clearing them all", () => {
  const lamp = new UpdatedBoard();
  const code = `clearInterval();setTimeout(print,10,"one");setTimeout(print,10,"two");${APP("new")}`;
  expect(lamp.update(appOnly(code))).toMatchObject({ kind: "kept" });
  expect(lamp.lines).toEqual(expect.arrayContaining(["one", "two"]));
});

test("an app that throws between close() and its sleep is not reported as kept", () => {
  const lamp = new UpdatedBoard();
  const old = lamp.appFiles();
  const leave = `clock.on("sync",function(){clock.close({sleepMs:5000},function(){null.x})})`;
  expect(lamp.update(appOnly(APP("new", leave)))).toMatchObject({ kind: "failed" });
  expect(lamp.appFiles()).toEqual(old);
});

test.each([
  ["ESP8266_4MB", ["new 1"]],
  ["ESP32", ["watchdog 45", "new 1", "new 1"]],
  ["ESPRUINOWIFI", ["watchdog 25", "new 1", "new 1"]],
])("on %s, a kept app runs in a boot that started no watchdog", (name, lines) => {
  const lamp = new UpdatedBoard(name);
  const spy = 'E.enableWatchdog=function(s){print("watchdog",s)};';
  lamp.files.set(TRIAL_MODULE, spy + lamp.files.get(TRIAL_MODULE));
  expect(lamp.update(appOnly(APP("new")))).toMatchObject({ kind: "kept" });
  expect(lamp.lines.filter((line) => /^(watchdog|new) /.test(line))).toEqual(lines);
});

test("a way back with no room to put the code first says so", () => {
  const lamp = new UpdatedBoard();
  const old = lamp.appFiles();
  const code = `require("Storage").write("big","x",0,110000);E.reboot()`;
  expect(lamp.update(appOnly(code))).toEqual({
    kind: "failed",
    cause: "restarted",
    isExposed: true,
  });
  expect(lamp.appFiles()).toEqual(old);
  expect(lamp.files.get("big")).toHaveLength(110_000);
  expect(lamp.lines.join()).toContain("too full to put the code first");
});

test("an app on trial cannot become the way back, and can be undone", () => {
  const lamp = new UpdatedBoard();
  const old = lamp.appFiles();
  lamp.update(appOnly(APP("new")), () => lamp.lines.includes("new 1"), { steadyMs: 60_000 });
  lamp.site.run(3000);
  for (const [kind, counter] of [
    ["B", 500],
    ["U", 501],
  ] as const) {
    lamp.site.publish(DESK, sign(KEY, { kind, counter, step: 0, fields: [] }));
    lamp.site.run(5000);
  }
  expect(lamp.heard.map((payload) => payload.slice(41))).toEqual(
    expect.arrayContaining(["n,500,0,busy", "s,501,0,501,working,"]),
  );
  lamp.expectSettled();
  expect(lamp.appFiles()).toEqual(old);
});

test.each([".bootcde", "driftlock-update-boot", "driftlock.key", "notes"])(
  "an update cannot replace %s",
  (name) => {
    const lamp = new UpdatedBoard();
    const text = lamp.files.get(name);
    expect(lamp.update([{ name, text: "x" }])).toEqual({
      kind: "refused",
      cause: `only flash writes ${name}`,
    });
    lamp.site.run(5000);
    lamp.expectSettled();
    expect(lamp.files.get(name)).toBe(text);
  },
);

test("the largest app that the desk lets through fits, and one that cannot fit is undone", () => {
  const lamp = new UpdatedBoard("ESPRUINOWIFI");
  const old = lamp.appFiles();
  const padded = (bytes: number) => appOnly(APP("new").padEnd(bytes));
  expect(lamp.update(padded(60_000))).toEqual({ kind: "refused", cause: "no room" });
  lamp.site.run(8000);
  expect(lamp.appFiles()).toEqual(old);

  function planFor({ roomBytes, files }: Inventory) {
    const held = [...files].map(([name, { bytes }]) => ({ name, bytes }));
    const clock = { name: "driftlock", text: `${loadModule("driftlock")};` };
    const sizes = [
      { name: "driftlock.app", bytes: 0 },
      { name: clock.name, bytes: clock.text.length },
    ];
    return { changed: [clock, ...padded(roomBytes - roomNeededBytes(sizes, held))], unchanged: [] };
  }
  expect(lamp.update([], undefined, { planFor })).toMatchObject({ kind: "kept" });
  expect(lamp.update()).toEqual({ kind: "undone" });
  lamp.expectSettled();
});
