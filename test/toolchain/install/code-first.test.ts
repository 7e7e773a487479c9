import { runInNewContext } from "node:vm";
import { crc32 } from "node:zlib";
import { expect, test } from "vitest";
import { Realm } from "../../../sim/boards/espruino/realm.js";
import { Storage } from "../../../sim/boards/espruino/storage.js";
import { installerScript } from "../../../toolchain/install/installer.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../../support/espruino.js";
import { startEmulatedBoard } from "../flash/emulated-board.js";
import { CONNECT, siteWithoutGateway } from "../flash/rig.js";

const FILES = [
  { name: "m", text: "exports.answer=function(){return 42}" },
  { name: "driftlock.json", text: "{}" },
];

/** A log in several chunks with other files among them, one of which holds every byte. */
const OLD_FILES = `var S = require("Storage"), log = S.open("log", "w"), bytes = "";
  for (var i = 0; i < 600; i++) bytes += String.fromCharCode(i & 255);
  for (i = 0; i < 300; i++) {
    log.write("reading " + i + "\\n");
    if (i == 100) S.write("bytes", bytes);
    if (i == 200) S.write(".boot2", "var mine");
  }`;
const SUMMARY = `[E.CRC32(require("Storage").open("log", "r").read(9999)), E.CRC32(require("Storage").read("bytes")),
  require("Storage").list(undefined, { sf: true }), require("Storage").list(/^log/).length].join()`;

function smallStorage() {
  const storage = new Storage(new Map(), 8192, 1024);
  const module = storage.module(new Realm());
  const E = { CRC32: (text: string) => crc32(Buffer.from(text, "latin1")) };
  const run = (code: string) => runInNewContext(code, { require: () => module, E, echo() {} });
  run(OLD_FILES);
  return { storage, run };
}

test("power may fail at any write: the next run loses nothing, and puts the code first", () => {
  const script = installerScript(FILES, "");
  const whole = smallStorage();
  const [summary, writesBefore] = [whole.run(SUMMARY), whole.storage.flashWrites];
  whole.run(script);
  expect(whole.storage.compactions).toBeGreaterThan(2);

  for (let writes = writesBefore; writes < whole.storage.flashWrites; writes++) {
    const { storage, run } = smallStorage();
    for (const method of ["write", "erase"] as const) {
      storage[method] = (...values) => {
        if (storage.flashWrites >= writes) throw new Error("No power");
        return Storage.prototype[method].apply(storage, values);
      };
    }
    expect(() => run(script)).toThrow("No power");
    delete storage.write;
    delete storage.erase;
    run(script);
    expect(run(SUMMARY)).toBe(summary);
    expect([...storage.files.keys()].slice(0, 2)).toEqual(["m", ".boot2"]);
    expect([storage.files.size, storage.stats().trashCount]).toEqual([whole.storage.files.size, 0]);
  }
});

test("after each flash, an app may rewrite and erase its files and compact", async () => {
  const { flash } = await siteWithoutGateway();
  const board = await startEmulatedBoard({ name: "ESP8266_4MB", files: { notes: "mine" } });
  for (const version of [1, 2]) {
    const app = `${CONNECT}var S = require("Storage"); S.write("notes", S.read("notes") + ${version});
      S.open("log", "w").write("a"); S.writeJSON("driftlock.json", S.readJSON("driftlock.json")); S.compact();`;
    await flash({ device: board.cable.device, app }, { waitsForSync: false });
  }
  expect([board.files.get("notes"), board.movedCode]).toEqual(["mine12", []]);
});

test("an ESP8266 compacts before its app starts, once more is erased than free", async () => {
  const { flash } = await siteWithoutGateway();
  const { cable, storage, start, movedCode } = await startEmulatedBoard({ name: "ESP8266_4MB" });
  await flash({ device: cable.device }, { waitsForSync: false });
  const hasTrash = [50_000, 50_000].map((bytes) => {
    storage.write("f", "1", 0, bytes);
    storage.erase("f");
    start();
    return storage.stats().trashCount > 0;
  });
  expect([hasTrash, movedCode]).toEqual([[true, false], []]);
});

test("a file with no room for its copy is named, and nothing is written", async () => {
  const { flash } = await siteWithoutGateway();
  const { cable, storage } = await startEmulatedBoard({ files: { song: "x".repeat(100_000) } });
  const { message } = await flash({ device: cable.device }, { waitsForSync: false });
  expect([message, storage.flashWrites]).toEqual([expect.stringMatching(/to move "song"/), 0]);
});

describeOnEspruino("a script from build", () => {
  test.each([false, true])("keeps old files whole, behind the code (pasted: %s)", async (paste) => {
    const folder = temporaryFolder();
    const before = await runEspruino(`${OLD_FILES};print(${SUMMARY})`, { folder });
    // The hash covers the file's address.
    const app = `var S=require("Storage"),at=S.hash(/^m$/),summary=${SUMMARY.replace(/\n/g, "")};S.erase("bytes");S.open("log","r").erase();S.compact();print(summary,at==S.hash(/^m$/),S.list());`;
    const lines = await runEspruino(installerScript(FILES, app), { folder, paste });
    expect(lines.join("").replace(/\s+/g, " ")).toContain(
      `${before.at(-1)} true [ "m", ".boot2", "driftlock.json" ]`,
    );
  });
});
