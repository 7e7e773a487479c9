import { expect, onTestFinished, test } from "vitest";
import { lastingPort } from "../../benchmarks/rig/lasting-port.js";
import { issueCredentials } from "../../gateway/data-folder/credentials.js";
import { LASTING_CLAIM, startMosquitto } from "../gateway/outside/rig.js";
import { eventually, startRig } from "../gateway/rig.js";
import { startTalker } from "../gateway/talker.js";
import { CLI, runInProcess, startNode } from "./command.js";

function startLogs(words: string[], dataDir: string) {
  const { child, ended } = startNode([CLI, "logs", "lamp", ...words, "--data", dataDir], dataDir);
  onTestFinished(() => void child.kill("SIGKILL"));
  const logs = { child, ended, stdout: "", stderr: "" };
  child.stdout.on("data", (text) => (logs.stdout += text));
  child.stderr.on("data", (text) => (logs.stderr += text));
  return logs;
}

test("it follows a board through a reboot and the gateway's restart, until Ctrl-C", async () => {
  const httpPort = await lastingPort();
  const first = await startRig({ httpPort });
  const lamp = await startTalker(first, 1);
  const logs = startLogs(["--http", String(httpPort)], first.dataDir);
  await eventually(() => expect(logs.stderr).toBe("Following lamp.\n"));
  lamp.print("\x1b[31mone\ntwo");
  await eventually(() => expect(logs.stdout).toContain("two"));

  const rebooted = await startTalker(first, 2);
  expect(rebooted.heard.map((text) => text[0]).join("")).toMatch(/w.*1/);
  rebooted.print("awake");
  await eventually(() => expect(logs.stdout).toContain("awake"));

  await first.gateway.close();
  await eventually(() => expect(logs.stderr).toContain("Trying again."));
  const again = await startTalker(await startRig({ httpPort, dataDir: first.dataDir }), 2);
  await eventually(() => expect(logs.stderr).toMatch(/again\.\n(.*\n)?Following lamp\.\n$/));
  again.print("back");
  await eventually(() => expect(logs.stdout).toContain("back"));
  logs.child.kill("SIGINT");
  const { code, stdout } = await logs.ended;
  expect(code).toBe(0);
  expect(stdout.replace(/^(\d\d:\d\d:\d\d\.\d{3}| {12}) {2}/gm, "").split("\n")).toEqual([
    "\\x1b[31mone",
    "two",
    "-- It restarted",
    "awake",
    "-- The watch was broken, so lines may be missing",
    "back",
    "",
  ]);
});

test("on Mosquitto, one watcher through the gateway and one through the broker both hear", async () => {
  const site = await startMosquitto();
  const { gateway } = await site.startGateway(LASTING_CLAIM);
  const lamp = await startTalker(site, 1);
  const watchers = [
    startLogs(["--http", String(gateway.httpPort), "--json"], site.dataDir),
    startLogs(["--broker", site.url, "--json"], site.dataDir),
  ];
  for (const logs of watchers) await eventually(() => expect(logs.stderr).toContain("Following"));
  lamp.print("hello");
  for (const logs of watchers) {
    await eventually(() => expect(JSON.parse(logs.stdout)).toMatchObject({ text: "hello" }));
  }
});

test("an unknown id is refused by either way, and a stray option too", async () => {
  const rig = await startRig();
  const { gateway, dataDir } = rig;
  await startTalker(rig, 1);
  for (const [line, cause] of [
    [`lamb --http ${gateway.httpPort}`, 'knows no board "lamb". Did you mean "lamp"?'],
    [`lamb --broker mqtt://127.0.0.1:${gateway.mqttPort}`, '"lamb" has no login'],
    ["lamp --prefix other", "go with --broker"],
  ]) {
    const outcome = await runInProcess(["logs", ...line.split(" "), "--data", dataDir], dataDir);
    expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  }
});

test("HTTP starts no watch for another site, nor on a bad query", async () => {
  const rig = await startRig();
  const lamp = await startTalker(rig, 1);
  const address = new URL("/api/console?id=lamp", rig.gateway.dashboardUrl);
  expect((await fetch(address, { headers: { Origin: "http://other.example" } })).status).toBe(403);
  expect((await rig.get("/api/console?id=%2B")).status).toBe(400);
  expect((await rig.get("/api/console?id=lamp&after=x")).status).toBe(400);
  await lamp.client.unsubscribeAsync("nothing");
  expect(lamp.heard.filter((text) => text.startsWith("w"))).toEqual([]);
  issueCredentials(rig.dataDir, "unflashed");
  expect((await rig.get("/api/console?id=unflashed")).status).toBe(200);
});
