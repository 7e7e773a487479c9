import {
  cpSync,
  existsSync,
  readFileSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { pino } from "pino";
import { beforeEach, expect, test } from "vitest";
import { attach, join as joinGroup } from "../../../firmware/client/node.js";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { acceptLosses, Inventory } from "../../../gateway/data-folder/inventory.js";
import { readBootId } from "../../../gateway/host/clock.js";
import { runInProcess } from "../../cli/command.js";
import { acquire } from "../../firmware/client/members.js";
import { closed, startSite } from "../../firmware/client/site.js";
import { eventually, scratchFolder, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";

beforeEach(withoutThreads);

async function usedFolder() {
  const { gateway, dataDir } = await startRig();
  await gateway.close();
  return dataDir;
}

async function startLogging(dataDir: string) {
  const lines: string[] = [];
  const log = pino({ level: "error" }, { write: (line) => lines.push(line) });
  return { ...(await startRig({ dataDir, log })), lines };
}

const remove = (path: string) => rmSync(path, { recursive: true });
const pastOf = (dataDir: string, boot = readBootId()) =>
  new Inventory(dataDir, boot, pino({ enabled: false })).past;

test.each<[string, string, (path: string) => void]>([
  ["groups.sqlite", "emptied", truncateSync],
  ["groups.sqlite", "deleted", remove],
  [
    "groups.sqlite",
    "emptied in a folder of an earlier version",
    (path) => (truncateSync(path), remove(join(path, "../inventory.json"))),
  ],
  ["broker.sqlite", "emptied", truncateSync],
  ["history.sqlite", "deleted", remove],
  ["clock.json", "emptied", truncateSync],
  ["eras", "deleted", remove],
  ["logins", "deleted", remove],
  ["secret.json", "made again", (path) => (remove(path), issueCredentials(join(path, ".."), "a"))],
])("%s, %s, is reported", async (name, _, lose) => {
  const dataDir = await usedFolder();
  lose(join(dataDir, name));
  const { get, json, lines } = await startLogging(dataDir);
  const health = await get("/healthz");
  const loss = expect.stringContaining(`${name} was emptied or deleted`);
  expect([health.status, (await health.json()).problems]).toEqual([503, [loss]]);
  expect(lines).toContainEqual(loss);
  expect((await json("/api/status")).lostFiles).toEqual([name]);
});

test("a group log whose rows are gone is reported through restarts, until the loss is accepted", async () => {
  const { dataDir, gateway, start } = await startSite();
  const clock = start("a");
  await acquire(joinGroup(attach(clock), "line1", { leaseMs: 1000, guardMs: 0 }), "pump");
  await closed(clock);
  await gateway.close();
  const database = new Database(join(dataDir, "groups.sqlite"));
  database.exec("DELETE FROM rows");
  database.close();
  await (await startRig({ dataDir })).gateway.close();

  const { json } = await startRig({ dataDir });
  const run = (...words: string[]) => runInProcess([...words, "--data", dataDir], scratchFolder());
  expect((await json("/api/status")).lostFiles).toEqual(["groups.sqlite"]);
  expect((await run("backup", "b")).stderr).toContain("groups.sqlite was emptied or deleted");
  expect((await run("restore", "--accept-loss")).stdout).toContain("the lost groups.sqlite");
  await eventually(async () => expect(await json("/healthz")).toEqual({ ok: true, problems: [] }));
});

test("a file that is deleted under a running gateway is reported until it restarts", async () => {
  const { dataDir, json } = await startRig();
  remove(join(dataDir, "groups.sqlite"));
  await eventually(async () =>
    expect((await json("/api/status")).lostFiles).toEqual(["groups.sqlite"]),
  );
  await eventually(() => expect(existsSync(join(dataDir, "lost.json"))).toBe(true));
  await eventually(() => expect(acceptLosses(dataDir)).toEqual(["groups.sqlite"]));
  await eventually(async () =>
    expect((await json("/healthz")).problems).toEqual([expect.stringContaining("Restart the")]),
  );
});

test.runIf(process.platform === "linux").each(["second", "first"])(
  "of two gateways on a folder the %s stops, and a crash of the other is no restore",
  async (which) => {
    const dataDir = await usedFolder();
    const first = await startRig({ dataDir });
    const second = await startRig({ dataDir });
    await (which === "first" ? first : second).gateway.close();
    const { json } = which === "first" ? second : first;
    await eventually(async () => expect((await json("/api/status")).groupLog).toBe("ok"));
    // As a write to the group log does. Opening the file would drop this process's lock.
    utimesSync(join(dataDir, "groups.sqlite"), 1, 1);
    await eventually(() => expect(pastOf(dataDir)).toBe("whole"));
  },
);

test.runIf(process.platform === "linux")("a copy is told from the folder itself", async () => {
  const [dataDir, copy] = [await usedFolder(), scratchFolder()];
  expect([pastOf(copy), pastOf(dataDir), pastOf(dataDir, "another boot")]).toEqual([
    "whole",
    "whole",
    "unknown",
  ]);
  const loginsOnly = scratchFolder();
  issueCredentials(loginsOnly, "lamp");
  expect(pastOf(loginsOnly)).toBe("unknown");
  cpSync(dataDir, copy, { recursive: true, preserveTimestamps: true });
  expect(pastOf(copy)).toBe("restored");
  cpSync(join(copy, "groups.sqlite"), join(dataDir, "groups.sqlite"), { preserveTimestamps: true });
  expect(pastOf(dataDir)).toBe("restored");
});

test.runIf(process.platform === "linux")("a restore outlasts a start that fails", async () => {
  const [dataDir, copy] = [await usedFolder(), scratchFolder()];
  cpSync(dataDir, copy, { recursive: true });
  // This one dies before it has opened the group log.
  await new Inventory(copy, readBootId(), pino({ enabled: false })).save();
  expect(pastOf(copy)).toBe("restored");
  const port = (await startRig()).gateway.mqttPort;
  await expect(startRig({ dataDir: copy, port })).rejects.toThrow("the port is in use");
  const database = new Database(join(copy, "groups.sqlite"));
  const rows = database.prepare("SELECT * FROM rows").raw().all() as unknown[][];
  database.close();
  expect(rows.map(([, json]) => JSON.parse(json as string))).toMatchObject([
    { end: 0, past: "restored", isCopy: true },
  ]);
});

test("a damaged clock.json is set aside, and one of another format stops the start", async () => {
  const dataDir = await usedFolder();
  const path = join(dataDir, "clock.json");
  writeFileSync(path, '{"format":2}');
  await expect(startRig({ dataDir })).rejects.toThrow(`${path} has format 2`);
  expect(readFileSync(path, "utf8")).toBe('{"format":2}');
  writeFileSync(path, '{"format":1,"er');
  const { lines } = await startLogging(dataDir);
  expect(lines).toEqual([expect.stringContaining("clock.json is damaged")]);
  expect(readFileSync(`${path}.damaged`, "utf8")).toBe('{"format":1,"er');
});
