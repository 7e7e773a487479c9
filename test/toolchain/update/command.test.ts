import { expect, test } from "vitest";
import { runInProcess } from "../../cli/command.js";
import { LASTING_CLAIM, startMosquitto } from "../../gateway/outside/rig.js";
import { temporaryFolder } from "../../support/espruino.js";
import { eventually } from "../../support/scratch.js";
import { saying, sleeping, startBench } from "./rig.js";

const OLD = saying("v1");
const THROWS = `${saying("v3")}\nclock.on("sync", function () {\n  clock.config.lamp.on();\n});`;

test("a bench takes an app, refuses one that throws, and rolls back", async () => {
  const bench = await startBench({ a: OLD, b: OLD });
  const nodes = ["a", "b"].map((id, n) => ({ id, app: "app.js", config: { n } }));
  bench.writeBench(nodes);
  bench.write("app.js", saying("v2"));
  const first = await bench.update("bench.yaml");
  expect(first).toMatchObject({ code: 0 });
  expect(first.stdout).toMatch(
    /^a: runs build (\w{8})\. Sent .*driftlock\.app.*\nb: runs build \1/,
  );
  expect(first.stdout).not.toMatch(/Sent.* driftlock[, ]/);
  expect(first.stderr).toMatch(/a: trying the new app[^]*b: restarting/);

  expect((await bench.update("bench.yaml")).stdout).toMatch(/^(\w: already runs .*\n){2}$/);

  bench.write("app.js", THROWS);
  const thrown = await bench.update("bench.yaml");
  expect(thrown.code).toBe(1);
  expect(thrown.stderr).toMatch(/error: a: The new app threw: app\.js:4:\d+: .*old app/);
  expect(thrown.stderr).toContain("error: b: Left alone, since a went first and failed.");

  expect(await bench.update("bench.yaml --only b --rollback")).toMatchObject({ code: 0 });
  expect(bench.said("a")).toEqual(["v1 undefined", "v2 0", "v3 0", "v2 0"]);
  expect(bench.said("b")).toEqual(["v1 undefined", "v2 1", "v1 undefined"]);
  expect((await bench.update("--id b --rollback")).stderr).toContain("nothing to roll back to");
});

test("a sleeper takes it at its next wake, after one that is awake", async () => {
  const bench = await startBench({ nap: sleeping("v1"), up: OLD });
  bench.write("nap.js", sleeping("v2"));
  bench.write("up.js", saying("v2"));
  bench.writeBench(["nap", "up"].map((id) => ({ id, app: `${id}.js` })));
  await eventually(async () => expect(await bench.conditionOf("nap")).toBe("asleep"));
  expect(await bench.update("bench.yaml")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^up: runs build.*\nnap: runs build/),
  });
  expect(bench.said("nap").at(-1)).toBe("v2 undefined");
});

test("each board that cannot take it is told apart, and none is restarted", async () => {
  const ids = ["old", "other", "full", "moved"];
  const full = `${OLD}\nrequire("Storage").write("log", "x", 0, 100000);`;
  const bench = await startBench(
    { old: OLD, other: OLD, full, moved: OLD },
    {
      keys: { old: null, other: "0".repeat(32) },
    },
  );
  bench.write("net.js", "print(wifi);");
  bench.writeBench([
    { id: "old" },
    { id: "other" },
    { id: "full" },
    { id: "moved", network: "net.js" },
    { id: "never" },
    { id: "released" },
  ]);
  await bench.startReleasedBoard("released");
  const { code, stderr } = await bench.update("bench.yaml");
  expect(code).toBe(1);
  expect(stderr).toMatch(/error: old: The board has no updater. Flash it once more/);
  expect(stderr).toMatch(/error: other: .*flashed from another folder/);
  expect(stderr).toMatch(/error: full: Storage is too full.*takes \d+ bytes/);
  expect(stderr).toMatch(/error: moved: .*network script.*Run `driftlock flash`/);
  expect(stderr).toMatch(/error: never: Neither the gateway nor the data folder knows/);
  expect(stderr).toMatch(/error: released: .*earlier release.*Flash it once more/);

  bench.writeBench([{ id: "moved" }], { wifi: { ssid: "annex" } });
  expect((await bench.update("bench.yaml")).stderr).toMatch(/network is not "annex".*flash/);
  expect(ids.flatMap(bench.said)).toHaveLength(ids.length);
});

test("a second update is refused, and Ctrl-C withdraws what waits for a sleeper", async () => {
  const bench = await startBench({ a: OLD, nap: sleeping("v1").replace(/1500/g, "900000") });
  bench.write("app.js", saying("v2"));
  await eventually(async () => expect(await bench.conditionOf("nap")).toBe("asleep"));
  bench.writeBench(["a", "nap"].map((id) => ({ id, app: "app.js" })));
  const first = bench.spawnUpdate("bench.yaml --trial 6s");
  let told = "";
  first.child.stderr?.on("data", (text) => (told += text));
  await eventually(() => expect(told).toContain("a: trying"));
  expect((await bench.update("app.js --id a")).stderr).toContain("Another update of this board");
  await eventually(() => expect(told).toContain("nap: asleep until"));
  await eventually(async () => expect(await bench.retainedFor("nap")).toHaveLength(1));
  first.child.kill("SIGINT");
  expect(await first.ended).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("a: runs build"),
    stderr: expect.stringContaining("error: nap: Stopped. The board keeps its app."),
  });
  expect(await bench.retainedFor("nap")).toEqual([]);
});

test("it works on Mosquitto, and one app leaves the board's config", async () => {
  const { url, dataDir, startGateway } = await startMosquitto();
  const { rows } = await startGateway(LASTING_CLAIM);
  const site = { dataDir, port: Number(new URL(url).port), rows };
  const bench = await startBench({ lamp: OLD }, { site });
  bench.writeBench([{ id: "lamp", app: "lamp.js", config: { n: 7 } }]);
  bench.write("app.js", saying("v2"));
  expect(await bench.update("bench.yaml")).toMatchObject({ code: 0 });
  expect(await bench.update("app.js --id lamp")).toMatchObject({ code: 0 });
  expect(bench.said("lamp")).toEqual(["v1 undefined", "v1 7", "v2 7"]);

  // Its row has not changed since the command began, so only the gateway's repeat can tell.
  await bench.startReleasedBoard("door");
  await eventually(async () => expect(await bench.conditionOf("door")).toBeDefined());
  expect((await bench.update("app.js --id door")).stderr).toContain("an earlier release");
});

test.each([
  ["app.js", "give --id"],
  ["--id a", "Name the app for a"],
  ["app.js --id a --only a", "--only is for a bench"],
  ["bench.yaml --id a", "--id is for one app"],
  ["bench.yaml --only c", 'Unknown board "c"'],
  ["bench.yaml", "bad.js:1:"],
  ["app.js --id a", "is no gateway's data folder"],
])("update %s is bad input", async (line, message) => {
  const folder = temporaryFolder({
    "app.js": OLD,
    "bad.js": "var = 1;",
    "bench.yaml": "nodes: [{ id: a, app: app.js }, { id: b, app: bad.js }]",
  });
  const outcome = await runInProcess(["update", ...line.split(" "), "--data", "data"], folder);
  expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
