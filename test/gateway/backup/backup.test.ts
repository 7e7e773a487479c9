/** `driftlock backup` and `driftlock restore`, as a user runs them. */
import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { pino } from "pino";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { ArchiveWriter } from "../../../gateway/backup/archive.js";
import { backUp } from "../../../gateway/backup/backup.js";
import { issueCredentials, revokeCredentials } from "../../../gateway/data-folder/credentials.js";
import { highestEra, reserveEra } from "../../../gateway/data-folder/era-store.js";
import { RowFile } from "../../../gateway/sqlite/row-file.js";
import { runInProcess } from "../../cli/command.js";
import { spawnRig } from "../gateway-process.js";
import { eventually, scratchFolder, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import { request } from "../wire-samples.js";

beforeEach(withoutThreads);

const noise = (outputLength: number) => createHash("shake128", { outputLength }).digest();

function site() {
  const root = scratchFolder();
  const [dataDir, file] = [join(root, "data"), join(root, "site.backup")];
  const run = (...words: string[]) => runInProcess([...words, "--data", dataDir], root);
  return { root, dataDir, file, run };
}

function filesIn(folder: string) {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  const contentOf = (path: string) => statSync(path).isFile() && readFileSync(path, "base64");
  return Object.fromEntries(names.map((name) => [name, contentOf(join(folder, name))]));
}

/** A command waits for the lamp, and a mode is retained. */
async function leaveMessages({ login }: Pick<Awaited<ReturnType<typeof startRig>>, "login">) {
  const lamp = await login("lamp", { clean: false });
  await lamp.client.subscribeAsync("door", { qos: 1 });
  await lamp.client.endAsync();
  const { client } = await login("panel");
  await client.publishAsync("door", "open", { qos: 1 });
  await client.publishAsync("mode", "night", { qos: 1, retain: true });
  return client;
}

test("a busy gateway's backup has all that it had acknowledged, and opens on a new card", async () => {
  const { root, dataDir, file, run } = site();
  const running = await spawnRig({ dataDir });
  const panel = await leaveMessages(running);
  const sensor = await running.login("sensor");
  await sensor.client.subscribeAsync("driftlock/time/sensor");
  await sensor.ask(request());
  let [count, isBusy] = [0, true];
  const busy = (async () => {
    while (isBusy) await panel.publishAsync("count", String(++count), { qos: 1, retain: true });
  })();
  await eventually(() => expect(count).toBeGreaterThan(2));
  const acknowledged = count - 1;
  const outcome = await run("backup", file);
  isBusy = false;
  await busy;
  expect(outcome).toMatchObject({ code: 0, stdout: expect.stringContaining(`Wrote ${file}`) });
  expect(statSync(file).mode & 0o077).toBe(0);
  expect(readdirSync(root).sort()).toEqual(["data", "site.backup"]);
  expect(readdirSync(dataDir).filter((name) => name.startsWith("."))).toEqual([]);
  expect(await run("restore", file)).toMatchObject({
    code: 1,
    stderr: `error: A gateway is running on ${dataDir}. Stop it first\n`,
  });

  const login = issueCredentials(dataDir, "lamp");
  await running.kill();
  rmSync(dataDir, { recursive: true });
  expect((await run("restore", file)).stdout).toContain("Dropped 1 waiting message,");
  for (const name of Object.keys(filesIn(dataDir))) {
    expect(statSync(join(dataDir, name)).mode & 0o077).toBe(0);
  }
  const restored = await startRig({ dataDir });
  expect(issueCredentials(dataDir, "lamp")).toEqual(login);
  expect(restored.gateway.era).toBeGreaterThan(running.gateway.era);
  expect(await restored.json("/healthz")).toEqual({ ok: true, problems: [] });
  expect(await restored.rows()).toMatchObject([{ id: "sensor" }]);
  expect(await restored.metrics()).toContain("driftlock_waiting_messages 0\n");
  const reader = await restored.login("reader");
  await reader.client.subscribeAsync("count");
  await eventually(() => expect(Number(reader.inbox[0].text)).toBeGreaterThanOrEqual(acknowledged));
});

test.each(["--keep-waiting", "a copy"])(
  "after %s, waiting messages are kept, and logged",
  async (way) => {
    const { root, dataDir, file, run } = site();
    const first = await startRig({ dataDir: join(root, "old") });
    await leaveMessages(first);
    await first.gateway.close();
    if (way === "a copy") {
      cpSync(first.dataDir, dataDir, { recursive: true, preserveTimestamps: true });
    } else {
      await backUp(first.dataDir, file);
      expect((await run("restore", file, way)).stdout).toContain("Kept 1 waiting message,");
    }
    const lines: string[] = [];
    const { metrics } = await startRig({
      dataDir,
      log: pino({}, { write: (line) => lines.push(line) }),
    });
    expect(await metrics()).toContain("driftlock_waiting_messages 1\n");
    expect(lines.join()).toContain('"waiting":1,"msg":"Restored messages will be delivered');
  },
);

test("a restore loses nothing of the folder, and keeps its newer logins and eras", async () => {
  const { dataDir, file, run } = site();
  const large = noise(1_200_000);
  for (const name of ["lamp", "thief"]) issueCredentials(dataDir, name);
  writeFileSync(join(dataDir, "notes it's é"), large);
  reserveEra(dataDir);
  await run("backup", file);
  for (const name of ["lamp", "thief"]) revokeCredentials(dataDir, name);
  const logins = ["lamp", "door"].map((name) => issueCredentials(dataDir, name));
  writeFileSync(join(dataDir, "notes it's é"), "newer");
  reserveEra(dataDir, 500);
  const before = filesIn(dataDir);

  const { stdout } = await run("restore", file);
  expect(stdout).toContain("These logins work again: thief.");
  expect(filesIn(/is in (.+)\.\n/.exec(stdout)![1])).toEqual(before);
  expect(["lamp", "door"].map((name) => issueCredentials(dataDir, name))).toEqual(logins);
  expect(highestEra(dataDir)).toBe(500);
  expect(readFileSync(join(dataDir, "notes it's é")).equals(large)).toBe(true);
});

describe("a backup that cannot be made leaves no file", () => {
  test("and replaces none without --force", async () => {
    const { root, dataDir, file, run } = site();
    expect((await run("backup", file)).stderr).toContain("is not a gateway's data folder");
    issueCredentials(dataDir, "lamp");
    expect((await run("backup", join(dataDir, "b"))).stderr).toContain("is in the data folder");
    writeFileSync(file, "precious");
    expect((await run("backup", file)).stderr).toContain("exists. To replace it, add --force");
    writeFileSync(join(dataDir, "history.sqlite"), "no database");
    expect((await run("backup", file, "--force")).stderr).toMatch(/Cannot copy .*history.sqlite/);
    rmSync(join(dataDir, "history.sqlite"));
    await expect(
      backUp(dataDir, file, { force: true, signal: AbortSignal.abort() }),
    ).rejects.toThrow();
    expect(readFileSync(file, "utf8")).toBe("precious");
    expect(readdirSync(root).sort()).toEqual(["data", "site.backup"]);
    expect((await run("backup", file, "--force")).code).toBe(0);
  });

  test("when the gateway has no room for its copy", async () => {
    const { root, dataDir, file, run } = site();
    await startRig({ dataDir });
    const spy = vi.spyOn(RowFile.prototype, "copyTo").mockImplementation(() => {
      throw new Error("database or disk is full");
    });
    onTestFinished(() => spy.mockRestore());
    expect((await run("backup", file)).stderr).toMatch(/groups.sqlite: database or disk is full/);
    expect(readdirSync(root)).toEqual(["data"]);
  });
});

describe("a file that cannot be restored changes nothing", () => {
  const edit = (change: (bytes: Buffer) => Buffer | string) => (file: string) =>
    writeFileSync(file, change(readFileSync(file)));
  const execute = (sql: string) => (file: string) => {
    const database = new Database(file);
    database.exec(sql);
    database.close();
  };
  const holding = (name: string) => async (file: string) => {
    rmSync(file);
    const archive = new ArchiveWriter(file);
    await archive.add(name, import.meta.filename);
    archive.finish();
    archive.close();
  };

  test.each<[string, (file: string) => unknown, string]>([
    ["empty", edit(() => ""), "is not a driftlock backup"],
    ["text", edit(() => "text ".repeat(100)), "is not a driftlock backup"],
    ["another database", execute("PRAGMA application_id = 0"), "is not a driftlock backup"],
    ["a folder", (file) => (rmSync(file), mkdirSync(file)), "is not a file"],
    ["of a later version", execute("PRAGMA user_version = 2"), "has format 2"],
    ["cut", edit((bytes) => bytes.subarray(0, -5000)), "is damaged or cut short"],
    ["overwritten", edit((bytes) => bytes.fill(7, 20_000, 20_008)), "is damaged"],
    ["short of a row", execute("DELETE FROM pieces WHERE name = 'notes'"), "a piece is missing"],
    [
      "mixed up",
      execute(
        "UPDATE pieces SET gzipped = (SELECT gzipped FROM pieces WHERE name = 'notes') WHERE name = 'secret.json'",
      ),
      "secret.json fails its checksum",
    ],
    ["without a secret", holding("notes"), "has no secret.json"],
    ...["../../out", "logins/../../../out", "/out", "..\\out", "C:out"].map(
      (name): [string, (file: string) => unknown, string] => [
        `naming ${name}`,
        holding(name),
        "leads out of the folder",
      ],
    ),
  ])("%s", async (_, spoil, cause) => {
    const { root, dataDir, file, run } = site();
    issueCredentials(dataDir, "lamp");
    writeFileSync(join(dataDir, "notes"), noise(30_000));
    await backUp(dataDir, file);
    await spoil(file);
    const before = filesIn(root);
    expect(await run("restore", file)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
    expect(filesIn(root)).toEqual(before);
    rmSync(dataDir, { recursive: true });
    await run("restore", file);
    expect(existsSync(dataDir)).toBe(false);
  });
});
