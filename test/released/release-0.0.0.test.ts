/**
 * site.json.gz is a whole site as commit f8025a1 left it after six minutes: its gateway's data folder
 * with a Node client's store, and the files of two emulated boards that its `flash` set up. `seen` has
 * what that release last reported.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { attach } from "../../firmware/client/node.js";
import { Fleet } from "../../gateway/services/fleet/fleet.js";
import { runInProcess } from "../cli/command.js";
import { acquire, memberOf, submit } from "../firmware/client/members.js";
import { startSite } from "../firmware/client/site.js";
import { withoutThreads } from "../gateway/stand-ins.js";
import { temporaryFolder } from "../support/espruino.js";
import { eventually } from "../support/scratch.js";
import { startEmulatedBoard } from "../toolchain/flash/emulated-board.js";
import { startBench } from "../toolchain/flash/emulated-nodemcu.js";

const { dataFolder, espruino, nodemcu, seen } = JSON.parse(
  String(gunzipSync(readFileSync(new URL("site.json.gz", import.meta.url)))),
);

beforeEach(() => {
  withoutThreads();
  // An hour later, so that no sample has aged into a roll-up.
  const [realNow, leadMs] = [Date.now, seen.nowMs + 3_600_000 - Date.now()];
  const spy = vi.spyOn(Date, "now").mockImplementation(() => realNow() + leadMs);
  onTestFinished(() => spy.mockRestore());
});

async function openSite() {
  const dataDir = temporaryFolder(dataFolder);
  for (const [path, bytes] of Object.entries(dataFolder)) {
    writeFileSync(join(dataDir, path), bytes, "latin1");
  }
  const site = await startSite({ dataDir });
  const { mqttPort } = site.gateway;
  const rowOf = async (id) => (await site.rows()).find((row) => row.id === id);
  return {
    ...site,
    broker: `mqtt://127.0.0.1:${mqttPort}`,
    /** The only change to what was stored: the gateway has another port now. */
    repointed: (files) =>
      JSON.parse(JSON.stringify(files).replace(`:${seen.port}`, `:${mqttPort}`)),
    untilSynced: (id) =>
      eventually(async () =>
        expect(await rowOf(id)).toMatchObject({ condition: "synced", era: site.gateway.era }),
      ),
  };
}

test("the data folder keeps its logins, revocations, rows and every sample", async () => {
  const { gateway, get, rows: boards, login } = await openSite();
  expect(gateway.era).toBeGreaterThan(seen.era);
  expect((await get("/healthz")).status).toBe(200);
  expect((await boards()).map(({ id }) => id).sort()).toEqual(["lamp", "server", "valve"]);
  for (const [id, csv] of Object.entries(seen.csv)) {
    const samples = parse(csv, { columns: true });
    const text = await (await get(`/api/history.csv?id=${id}&from=0`)).text();
    expect(samples.length).toBeGreaterThan(10);
    const rows = parse(text, { columns: true }).filter(({ note }) => note !== "not recorded");
    expect(rows).toMatchObject(samples);
  }
  await login("server", seen.logins.server);
  await expect(login("other", seen.logins.gone)).rejects.toThrow("Not authorized");
});

test("a Node client goes on from its store, and its group from the log", async () => {
  const clock = (await openSite()).start("server", seen.logins.server);
  expect(attach(clock).event("first").lamport).toBeGreaterThan(seen.lamport);
  const { group, counter } = memberOf(clock, { leaseMs: 1000 });
  expect(await submit(counter, 1)).toBe(seen.total + 1);
  expect((await acquire(group, "pump")).token).toBeGreaterThan(seen.token);
});

test("an Espruino board syncs as it is, and after a flash goes on from its mark", async () => {
  const { broker, dataDir, repointed, untilSynced } = await openSite();
  const board = await startEmulatedBoard({ name: "ESP8266_4MB", files: repointed(espruino) });
  await untilSynced("lamp");
  const oldStamp = Number(board.files.get("stamp"));
  expect(oldStamp).toBeGreaterThan(Number(espruino.stamp));

  const app = `var clock = require("driftlock").connect();
    var stamp = require("driftlock-order").attach(clock).event("boot");
    require("Storage").write("resumed", "" + stamp.lamport);`;
  const words = ["flash", "app.js", "--id", "lamp", "--broker", broker, "--data", dataDir];
  const folder = temporaryFolder({ "app.js": app });
  const { code, stderr } = await runInProcess([...words, "--device", board.cable.device], folder);
  expect(code, stderr).toBe(0);
  expect(Number(board.files.get("resumed"))).toBeGreaterThan(oldStamp);
  expect(Number(board.files.get("stamp"))).toBe(oldStamp);
});

test("a NodeMCU syncs as it is, and after a flash goes on from its rate", async () => {
  const site = await openSite();
  const { files, flash } = await startBench(site, site.repointed(nodemcu));
  await site.untilSynced("valve");
  const exchanges = vi.spyOn(Fleet.prototype, "recordExchange");
  onTestFinished(() => exchanges.mockRestore());
  const app = 'require("driftlock").connect()';
  expect(await flash(app, ["--id", "valve"])).toMatchObject({ code: 0 });
  expect(files.has("driftlock.lua")).toBe(false);
  // No reply can have taught the drift in a boot's first request.
  const [, first] = exchanges.mock.calls.findLast(([, { request }]) => request.sequence === 1);
  expect(first.request.driftPpb).toBeCloseTo(Number(nodemcu["driftlock.rate"].split(",")[1]), -1);
});
