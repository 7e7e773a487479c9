/** `driftlock groups`, on a real gateway with Node members. */
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { formatGroups } from "../../cli/groups-display.js";
import {
  issueCredentials,
  loadHttpToken,
  resetProof,
} from "../../gateway/data-folder/credentials.js";
import { CHALLENGE_HEADER, PROOF_HEADER, RESET_PATH } from "../../gateway/http/groups.js";
import { emptyView } from "../../gateway/services/witness/view.js";
import { acquire, memberOf, submit } from "../firmware/client/members.js";
import { closed } from "../firmware/client/site.js";
import { add, startOperatorRig } from "../gateway/groups/operator-rig.js";
import { startMosquitto } from "../gateway/outside/rig.js";
import { eventually, scratchFolder } from "../gateway/rig.js";
import { withoutThreads } from "../gateway/stand-ins.js";
import { runInProcess } from "./command.js";

async function counting() {
  const rig = await startOperatorRig();
  const { group, clock } = rig.member("lamp", { leaseMs: 5000, guardMs: 100 });
  const counter = group.replicate("counter", 0, add);
  counter.on("error", () => {});
  for (const amount of [30, 12]) await submit(counter, amount);
  return { ...rig, group, clock, counter };
}

test("lists members, locks, and replicas with their sizes and values", async () => {
  const rig = await counting();
  await acquire(rig.group, "pump");
  rig.member("vent").group.lock("pump", () => {}, { onFail() {} });
  await submit(
    rig.group.replicate("note", "", (_old, text: string) => text),
    "\x1b[2J\x9b",
  );
  await eventually(async () => {
    const { code, stdout } = await rig.groups();
    expect([code, ...stdout.split("\n")]).toEqual([
      0,
      "line1",
      "  Member  State   Lease left",
      expect.stringMatching(/^ {2}lamp {4}active {2}[1-5] of 5 s$/),
      expect.stringMatching(/^ {2}vent {4}active {2}[12] of 2 s$/),
      "  Lock  Holder  Waiting",
      "  pump  lamp    vent",
      expect.stringMatching(/^ {2}Replica +Position +Size +Members +Value$/),
      expect.stringMatching(/^ {2}counter +2 +\d+ of 160000 bytes +1 up to date +42$/),
      expect.stringMatching(/^ {2}note +1 .* "[ -~]+"$/),
      "",
    ]);
  });
  expect(JSON.parse((await rig.groups("line1", "--json")).stdout)).toMatchObject({
    ok: true,
    troubles: [],
    groups: [{ locks: [{ holder: "lamp" }], replicas: [{ value: { text: "42" } }, {}] }],
  });
});

test("says when a holder has long kept others waiting", () => {
  const locks = [{ name: "pump", holder: "lamp", queue: ["vent"], blockedMs: 180_000 }];
  const groups = [{ ...emptyView("line1"), locks }];
  expect(formatGroups({ problems: [], troubles: [], groups })).toContain(
    "pump  lamp has kept others waiting for 3 min  vent",
  );
});

test("a group's name lists the replicas that the list of all leaves out", async () => {
  const rig = await startOperatorRig();
  const { group } = rig.member("lamp");
  const replicas = Array.from({ length: 18 }, (_, at) => group.replicate(`r${at}`, 0, add));
  await Promise.all(replicas.map((replica) => submit(replica, 1)));
  await eventually(async () =>
    expect((await rig.groups()).stdout).toContain("and 2 more: driftlock groups line1"),
  );
  expect((await rig.groups("line1")).stdout.match(/^ {2}r\d+ /gm)).toHaveLength(18);
});

test("a reset keeps the export, spares other replicas and locks, and outlasts a restart", async () => {
  const rig = await counting();
  const other = rig.group.replicate("other", 0, add);
  await submit(other, 7);
  await acquire(rig.group, "pump");
  const exported = JSON.parse((await rig.groups("line1", "--export", "counter")).stdout);
  const commands = [30, 12].map((command) => ({ id: "lamp", command }));
  expect(exported).toMatchObject({ format: 1, group: "line1", name: "counter", commands });

  const { code, stdout } = await rig.groups("line1", "--reset", "counter", "--json");
  const { exportPath } = JSON.parse(stdout);
  expect(code).toBe(0);
  expect(JSON.parse(readFileSync(exportPath, "utf8"))).toEqual({
    ...exported,
    value: expect.anything(),
  });
  if (process.platform !== "win32") expect(statSync(exportPath).mode & 0o777).toBe(0o600);
  await eventually(() => expect(rig.counter.state).toBe(0));
  expect(await submit(rig.counter, 1)).toBe(1);
  expect(await submit(other, 0)).toBe(7);
  expect((await rig.json("/api/group?name=line1")).locks).toMatchObject([{ holder: "lamp" }]);

  await closed(rig.clock);
  await rig.gateway.close();
  const again = await startOperatorRig({ dataDir: rig.dataDir });
  expect(await submit(again.member("vent").group.replicate("counter", 0, add), 1)).toBe(2);
});

test("nothing is reset without this gateway's secret, or without a place for the export", async () => {
  const rig = await counting();
  const elsewhere = scratchFolder();
  const reset = (...words: string[]) => rig.groups("line1", "--reset", "counter", ...words);
  const refused = { code: 1, stderr: expect.stringContaining("not this gateway's data folder") };
  expect(await reset("--data", elsewhere)).toMatchObject(refused);
  expect(readdirSync(elsewhere)).toEqual([]);
  issueCredentials(elsewhere, "lamp");
  expect(await reset("--data", elsewhere)).toMatchObject(refused);

  const url = new URL(`${RESET_PATH}?group=line1&name=counter`, rig.gateway.dashboardUrl);
  const post = async (headers: Record<string, string>) =>
    (await fetch(url, { method: "POST", headers })).status;
  const proofFor = async (name: string) => {
    const challenge = (await rig.get("/api/group?name=line1")).headers.get(CHALLENGE_HEADER);
    return { [PROOF_HEADER]: resetProof(rig.dataDir, challenge, "line1", name) };
  };
  const token = loadHttpToken(rig.dataDir);
  for (const headers of [
    {},
    { origin: url.origin },
    { authorization: `Bearer ${token}`, [PROOF_HEADER]: token },
    { [PROOF_HEADER]: issueCredentials(rig.dataDir, "lamp").password },
    await proofFor("other"),
    { ...(await proofFor("counter")), origin: "http://elsewhere.example" },
  ]) {
    expect(await post(headers)).toBe(403);
  }
  expect((await fetch(url)).status).toBe(405);

  writeFileSync(join(rig.dataDir, "resets"), "in the way");
  const proof = await proofFor("counter");
  expect([await post(proof), await post(proof)]).toEqual([503, 403]);
  expect(await reset()).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Nothing was reset, since its export cannot be kept"),
  });
  expect(await submit(rig.counter, 0)).toBe(42);
});

test("bad input exits 2 with the nearest name, and no answer exits 1", async () => {
  const rig = await counting();
  await eventually(async () => expect(await rig.json("/api/groups")).toHaveLength(1));
  for (const [words, message] of [
    [["lien1"], 'There is no group "lien1". Did you mean "line1"?'],
    [["../x"], 'There is no group "../x". Choose from: line1.'],
    [["line1", "--reset", "countr"], 'no replica "countr". Did you mean "counter"?'],
    [["line1", "--export", ""], 'no replica ""'],
    [["--reset", "counter"], "Name the group too: driftlock groups NAME --reset counter"],
    [["line1", "--export", "counter", "--reset", "counter"], "cannot be used with"],
  ] as [string[], string][]) {
    const stderr = expect.stringContaining(message);
    expect(await rig.groups(...words)).toMatchObject({ code: 2, stdout: "", stderr });
  }
  expect(await submit(rig.counter, 0)).toBe(42);
  await closed(rig.clock);
  await rig.gateway.close();
  const stderr = expect.stringContaining("Cannot read the gateway");
  expect(await rig.groups()).toMatchObject({ code: 1, stderr });
});

test("no login reads a value from the views, and the log has none", async () => {
  const rig = await startOperatorRig();
  const reader = await rig.login("reader");
  await reader.client.subscribeAsync("#");
  const code = rig.member("door").group.replicate("code", "", (_old, text: string) => text);
  await submit(code, "sesame");
  await eventually(async () => {
    const [{ replicas }] = await rig.json("/api/groups");
    const { value, ...rest } = replicas[0];
    expect(value.text).toBe('"sesame"');
    const views = reader.inbox.filter(({ topic }) => topic === "driftlock/groups/line1");
    expect(JSON.parse(views.at(-1).text).replicas).toEqual([rest]);
  });
  expect(JSON.stringify([reader.inbox, rig.logged, await rig.metrics()])).not.toContain("sesame");
});

test("it lists and resets on an outside broker too", async () => {
  withoutThreads();
  const site = await startMosquitto();
  const { gateway } = await site.startGateway({ leaseMs: 3000 });
  const { counter } = memberOf(site.startNode("lamp"));
  counter.on("error", () => {});
  await submit(counter, 5);
  const address = ["--http", `${gateway.httpPort}`, "--data", site.dataDir];
  const groups = (...words: string[]) =>
    runInProcess(["groups", ...words, ...address], site.folder);
  await eventually(async () => expect((await groups("line1")).stdout).toMatch(/counter .* 5\n/));
  expect(await groups("line1", "--reset", "counter")).toMatchObject({ code: 0 });
  await eventually(() => expect(counter.state).toBe(0));
});
