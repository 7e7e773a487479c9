import { execFile } from "node:child_process";
import { chownSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { issueCredentials, revokeCredentials } from "../../../gateway/data-folder/credentials.js";
import { highestEra, reserveEra } from "../../../gateway/data-folder/era-store.js";
import { spawnRig } from "../gateway-process.js";
import { scratchFolder, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import { request } from "../wire-samples.js";

test("a login stays the same until it is revoked", () => {
  const dataDir = scratchFolder();
  const lamp = issueCredentials(dataDir, "lamp");
  expect(issueCredentials(dataDir, "lamp")).toEqual(lamp);
  expect(revokeCredentials(dataDir, "Lamp")).toBe(false);
  expect(revokeCredentials(dataDir, "lamp")).toBe(true);
  expect(issueCredentials(dataDir, "lamp").password).not.toBe(lamp.password);
  expect(() => issueCredentials(dataDir, "../x")).toThrow("is not 1 to 32");
});

test.skipIf(process.platform === "win32")("only the owner can read what is stored", () => {
  const root = scratchFolder();
  issueCredentials(join(root, "new/data"), "lamp");
  const entries = readdirSync(root, { recursive: true, encoding: "utf8" });
  expect(entries).toHaveLength(5);
  for (const entry of entries) expect(statSync(join(root, entry)).mode & 0o077).toBe(0);
});

test.runIf(process.getuid?.() === 0)("what root stores belongs to the folder's owner", () => {
  const dataDir = scratchFolder();
  chownSync(dataDir, 4321, 4321);
  issueCredentials(dataDir, "lamp");
  const entries = readdirSync(dataDir, { recursive: true, encoding: "utf8" });
  expect(entries.map((entry) => statSync(join(dataDir, entry)).uid)).toEqual([4321, 4321, 4321]);
});

test.each([
  ["secret.json", "", "is damaged"],
  ["secret.json", '{"format":1,"secret":"short"}', "is damaged"],
  ["secret.json", '{"format":2}', "has format 2"],
  ["eras/1.json", '{"format":1,"er', "is damaged"],
])("%s holding %j stops the gateway, and is left alone", async (name, text, cause) => {
  const dataDir = scratchFolder();
  reserveEra(dataDir);
  const path = join(dataDir, name);
  writeFileSync(path, text);
  await expect(startRig({ dataDir })).rejects.toThrow(`${path} ${cause}`);
  expect(readFileSync(path, "utf8")).toBe(text);
});

test("racing processes agree on a login, and never share an era", async () => {
  const dataDir = scratchFolder();
  const script = `
    import { issueCredentials } from "./dist/gateway/data-folder/credentials.js";
    import { reserveEra } from "./dist/gateway/data-folder/era-store.js";
    const { password } = issueCredentials(process.argv[1], "lamp");
    const eras = Array.from({ length: 100 }, () => reserveEra(process.argv[1]));
    console.log(JSON.stringify({ password, eras }));`;
  const args = ["--input-type=module", "--eval", script, dataDir];
  const outputs = await Promise.all(
    [1, 2, 3].map(() => promisify(execFile)(process.execPath, args)),
  );
  const results = outputs.map(({ stdout }) => JSON.parse(stdout));
  expect(new Set(results.map(({ password }) => password)).size).toBe(1);
  expect(new Set(results.flatMap(({ eras }) => eras)).size).toBe(300);
  expect(readdirSync(join(dataDir, "eras"))).toHaveLength(1);
});

test("a gateway that starts on a full disk serves time, in an era that the folder remembers", async () => {
  withoutThreads();
  const { gateway, dataDir } = await startRig();
  issueCredentials(dataDir, "lamp");
  await gateway.close();
  const full = await spawnRig({ dataDir }, 0, "0");
  const { era } = await (await full.login("lamp", { clean: false })).ask(request());
  await full.kill();
  expect(era).toBeGreaterThan(gateway.era);
  expect(highestEra(dataDir)).toBe(era);
});
