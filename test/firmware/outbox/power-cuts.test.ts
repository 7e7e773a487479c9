/** The Espruino port on the emulated Storage, with a broker that the test plays by hand. */
import { crc32 } from "node:zlib";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import type { Outbox } from "../../../firmware/core/outbox-api.js";
import { CONNACK, OUTBOX_ID, PUBACK } from "../../../firmware/espruino/mqtt-packets.js";
import { ASK_BUSY, DROPPED, HUNG_UP, type Part } from "../../../firmware/espruino/parts.js";
import { Realm } from "../../../sim/boards/espruino/realm.js";
import { Storage } from "../../../sim/boards/espruino/storage.js";
import { moduleFiles } from "../../../toolchain/install/board-files.js";
import { describeOnEspruino, runEspruino } from "../../support/espruino.js";

const [{ text }] = buildSync({
  entryPoints: ["firmware/espruino/driftlock-outbox.ts"],
  bundle: true,
  write: false,
  external: ["Storage"],
  define: { exports: "library" },
}).outputFiles;
const runModule = new Function("require", "library", "E", "Modules", "setTimeout", "console", text);
const realm = new Realm();
const E = {
  CRC32: (bytes: string) => crc32(Buffer.from(bytes, "latin1")),
  toString: (...parts: string[]) => parts.flat().join(""),
};

const ESP8266_STORAGE_BYTES = 192 * 1024;
const blankStorage = () => new Storage(new Map(), ESP8266_STORAGE_BYTES);

function boot(storage: Storage) {
  storage.powerOn();
  const module = storage.module(realm);
  const library = {} as { open(clock: object): Outbox; attach(client: object): Required<Part> };
  const timers: (() => void)[] = [];
  const warnings: string[] = [];
  const underWay: string[] = [];
  const log = (line: string) => warnings.push(line);
  const later = (fn: () => void) => timers.push(fn);
  runModule(() => module, library, E, { getCached: () => [] }, later, { log });
  const send = (_header: number, fields: string[]) => underWay.push(fields[2]);
  let rawMs = 0;
  const part = library.attach({ send, bytesMax: 1536 });
  const outbox = library.open({
    prefix: "driftlock",
    usePart: () => part,
    on() {},
    readRawMs: () => (rawMs += 1000),
  });
  /** Returns the next message, which the broker acknowledges, or else meets with the end of a connection. */
  function answer(cause?: string): string | undefined {
    for (const timer of timers.splice(0)) timer();
    const data = underWay.shift();
    if (cause === undefined) part.take(PUBACK, OUTBOX_ID);
    else for (const header of [DROPPED, CONNACK]) part.take(header, cause);
    return data;
  }
  function drain(): string[] {
    const all = [];
    for (let data = answer(); data !== undefined; data = answer()) all.push(data);
    return all;
  }
  return { outbox, warnings, answer, drain };
}

/** It has erased bytes, and what looks like a record's length. */
const reading = (index: number, bytes = 40) => `${index}:`.padEnd(bytes, "\xff10005#\0");

/** Sends and deliveries that start a segment, fill it, start another and erase the first. */
const STEPS = [20, 30, "ack", 1400, 500, 60, "ack", "ack", "ack", "ack", 10, "ack"] as const;

/** Plays the steps until the power goes, after `bytesMax` have been written. */
function playUntil(bytesMax: number, changeBytes: number[]) {
  const storage = blankStorage();
  const board = boot(storage);
  const startsBytes: number[] = [];
  let isCut = false;
  storage.tearsWrite = () => {
    const bytes = changeBytes[startsBytes.push(storage.writtenBytes) - 1];
    isCut = storage.writtenBytes + bytes > bytesMax;
    return isCut ? (bytesMax - storage.writtenBytes + 0.5) / bytes : undefined;
  };
  const [accepted, delivered]: string[][] = [[], []];
  for (const [index, step] of STEPS.entries()) {
    if (step === "ack") {
      const data = board.answer() as string;
      // A cut in erasing comes before the message leaves.
      if (!isCut || changeBytes[startsBytes.length - 1] === 1) delivered.push(data);
    } else if (board.outbox.send("t", reading(index, step)) && !isCut) {
      accepted.push(reading(index, step));
    }
    if (isCut) break;
  }
  storage.tearsWrite = undefined;
  return {
    storage,
    accepted,
    delivered,
    endsBytes: [...startsBytes.slice(1), storage.writtenBytes],
  };
}

test("a cut at any byte loses nothing that was accepted, and delivers nothing torn", () => {
  const { endsBytes } = playUntil(Infinity, []);
  const changeBytes = endsBytes.map((end, index) => end - (endsBytes[index - 1] ?? 0));
  expect(changeBytes).toHaveLength(STEPS.length + 1);
  for (let bytes = 0; bytes < endsBytes.at(-1)!; bytes++) {
    const { storage, accepted, delivered } = playUntil(bytes, changeBytes);
    const second = boot(storage);
    const { waiting } = second.outbox;
    const isTaken = second.outbox.send("t", "later");
    const third = boot(storage);
    const counts = [waiting + 1, third.outbox.waiting];
    const rest = third.drain();
    // The message whose mark was cut comes again.
    const all = [...delivered, ...rest.slice(rest[0] === delivered.at(-1) ? 1 : 0)];
    expect({ bytes, isTaken, all, counts, left: boot(storage).outbox.waiting }).toEqual({
      bytes,
      isTaken: true,
      all: [...accepted, "later"],
      counts: [rest.length, rest.length],
      left: 0,
    });
  }
});

test("it takes a quarter of Storage, counts what it then refuses, and has room again once drained", () => {
  const storage = blankStorage();
  const { outbox, warnings } = boot(storage);
  const sent = Array.from({ length: 900 }, (_, index) => reading(index));
  const taken = sent.filter((data) => outbox.send("t", data));
  // 24 segments of 37 records, each of 54 bytes.
  expect([taken.length, outbox.waiting, outbox.refused]).toEqual([888, 888, 12]);
  expect(warnings).toEqual(["driftlock: the outbox is full"]);
  const next = boot(storage);
  expect(next.outbox.waiting).toBe(888);
  expect(next.drain()).toEqual(taken);
  expect([next.outbox.waiting, storage.files.size, storage.compactions]).toEqual([0, 1, 1]);
  expect(next.outbox.send("t", "more")).toBe(true);
});

test("it leaves an eighth of a crowded Storage for other files", () => {
  const storage = blankStorage();
  storage.write("song", "x".repeat(160 * 1024));
  const { outbox } = boot(storage);
  while (outbox.send("t", reading(0)));
  expect(outbox.waiting).toBe(3 * 37);
  expect(storage.stats().freeBytes).toBeGreaterThan(ESP8266_STORAGE_BYTES / 8);
});

test("Storage is compacted only while nothing waits", () => {
  const storage = blankStorage();
  const { outbox, drain } = boot(storage);
  const waitingCounts: number[] = [];
  storage.onCompact = () => waitingCounts.push(outbox.waiting);
  for (let round = 0; round < 40; round++) {
    for (let index = 0; index < 20; index++) outbox.send("t", reading(index, 400));
    drain();
  }
  expect(waitingCounts).toEqual(Array(10).fill(0));
});

test("a broker that hangs up five times gets a rest, and the message is kept", () => {
  const { outbox, warnings, answer, drain } = boot(blankStorage());
  for (const data of ["a", "b", "c"]) outbox.send("t", data);
  const times = (count: number, cause?: string) =>
    Array.from({ length: count }, () => answer(cause));
  const sent = [times(6, "no answer"), times(4, HUNG_UP), times(1), times(5, HUNG_UP), times(5)];
  expect(sent.map((each) => each.join(""))).toEqual(["aaaaaa", "aaaa", "a", "bbbbb", ""]);
  expect([outbox.waiting, outbox.refused]).toEqual([2, 0]);
  expect(warnings).toEqual(["driftlock: the outbox waits: the broker hangs up"]);
  expect([...times(30).filter(Boolean), ...drain()]).toEqual(["b", "c"]);
});

test("damage costs only the messages that it touches, and they are counted", () => {
  const storage = blankStorage();
  const sent = Array.from({ length: 8 }, (_, index) => reading(index, 900));
  const first = boot(storage);
  for (const data of sent) first.outbox.send("t", data);
  storage.erase("driftlock.out1.2");
  storage.files.set("driftlock.out1.4", storage.files.get("driftlock.out1.4")!.replace("4:", "X:"));
  const { outbox, warnings, drain } = boot(storage);
  expect(drain()).toEqual([0, 1, 5, 6, 7].map((index) => sent[index]));
  expect([outbox.waiting, outbox.refused]).toEqual([0, 3]);
  expect(warnings).toEqual(["driftlock: the outbox lost 3 to damaged flash"]);
});

test("format 1 stays readable, and a later one is refused untouched", () => {
  const segment = `10003t#a${100_000 + (crc32("t#a") % 900_000)}+10003t#b${100_000 + (crc32("t#b") % 900_000)}`;
  const storage = blankStorage();
  storage.write("driftlock.out1.70", segment, 0, 2048);
  expect(boot(storage).drain()).toEqual(["b"]);
  storage.write("driftlock.out2.0", "?");
  expect(() => boot(storage)).toThrow("driftlock.out2.0 has a newer format");
});

describeOnEspruino("the built module on the interpreter's own Storage", () => {
  test("skips a record that is cut at any byte, and outlasts compactions", async () => {
    const lines = await runEspruino(`setTimeout(quit, 0);
      // The timers of one boot must not run in the next.
      global.setTimeout = function () {};
      var S = require("Storage"), NAME = "driftlock.out1.0";
      ${JSON.stringify(moduleFiles(["driftlock-outbox"], false))}.forEach(function (file) { S.write(file.name, file.text); });
      var clock = require("driftlock").connect({ id: "a", broker: "mqtt://127.0.0.1:1", rating: {} });
      // The names of the module's private properties are found by their values.
      function nameOf(record, test) {
        return Object.keys(record).filter(function (key) { return test(record[key]); })[0];
      }
      var usePart = nameOf(clock, function (value) { return /"driftlock-"/.test("" + value); });
      var part, got;
      function boot() {
        got = [];
        var library = require("driftlock-outbox"), send = function (header, fields) { got.push("" + fields[2]); };
        part = library.attach({ send: send, bytesMax: 1536 });
        var link = Object.assign({}, clock, { on: function () {} });
        link[usePart] = function () { return part; };
        return library.open(link);
      }
      function drain() {
        var take = part[nameOf(part, function (value) { return typeof value == "function"; })];
        take(${ASK_BUSY});
        while (take(${PUBACK}, ${JSON.stringify(OUTBOX_ID)}));
        return got.join();
      }
      var outbox = boot();
      outbox.send("t", "one");
      outbox.send("t", "torn");
      var whole = "" + S.read(NAME, 0, 34);
      for (var bytes = 17; bytes <= 34; bytes++) {
        S.list(/out1/).forEach(function (name) { S.erase(name); });
        S.write(NAME, whole.substr(0, bytes), 0, 2048);
        boot().send("t", "later");
        print(boot().waiting, drain(), boot().waiting);
      }
      var text = Array(1000).join("x"), wrong = 0;
      for (var round = 0; round < 6; round++) {
        outbox = boot();
        for (var index = 0; index < 30; index++) outbox.send("t", index + text);
        boot();
        drain();
        for (index = 0; index < 30; index++) if (got[index] !== index + text) wrong++;
      }
      print(wrong, boot().waiting, S.list(/out1/).length);`);
    expect(lines.filter((line) => !line.startsWith("Compacting"))).toEqual([
      ...Array(17).fill("2 one,later 0"),
      "3 one,torn,later 0",
      "0 0 1",
    ]);
    expect(lines.join()).toContain("Compacting");
  });
});
