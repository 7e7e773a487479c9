import { join as joinPath } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { attach, join } from "../../../firmware/client/node.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";
import { simulate } from "../../../sim/campaign/simulate.js";
import { eventually } from "../../gateway/rig.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { acquire, memberOf, submit } from "./members.js";
import { closed, startSite } from "./site.js";
import { runNode, typeErrors, userProject } from "./user-project.js";

beforeEach(withoutThreads);

test("nodes in one process take turns, with rising tokens and equal replicas", async () => {
  const site = await startSite();
  const members = ["a", "b", "c"].map((id) => memberOf(site.start(id)));
  const tokens: number[] = [];
  let holders = 0;
  await Promise.all(
    members.map(async ({ group, counter }) => {
      for (let turn = 0; turn < 4; turn++) {
        const grant = await acquire(group, "pump");
        expect(++holders).toBe(1);
        tokens.push(grant.token);
        await submit(counter, 1);
        holders--;
        grant.release();
      }
    }),
  );
  expect(tokens).toEqual([...new Set(tokens)].sort((a, b) => a - b));
  await eventually(() => expect(members.map(({ counter }) => counter.state)).toEqual([12, 12, 12]));
});

test("any text survives, and its escapes count towards the limit", async () => {
  const { group } = memberOf((await startSite()).start("a"));
  const last = group.replicate("last", "", (_old, text: string) => text);
  const text = 'é 温 🌱 \x7f \0 "\\';
  expect(await submit(last, text)).toBe(text);
  await expect(submit(last, "温".repeat(150))).rejects.toBe("too large");
});

test("a suspend loses the lease, and the member goes on", async () => {
  const site = await startSite();
  // So long that only the suspend can end it.
  const { group, counter } = memberOf(await site.synced("a"), { leaseMs: 600_000, guardMs: 0 });
  const grant = await acquire(group, "pump");
  // A round trip, after which nothing of the grant is still on its way.
  await submit(counter, 1);
  const lost = new Promise<void>((done) => grant.on("lost", done));
  const realNow = Date.now;
  const spy = vi.spyOn(Date, "now").mockImplementation(() => realNow() + 300);
  onTestFinished(() => spy.mockRestore());
  expect(grant.held()).toBe(false);
  await lost;
  await eventually(async () =>
    expect(await (await site.get("/api/groups")).json()).toMatchObject([{ locks: [] }]),
  );
});

test("an async holder that rejects loses the lock, and the error is reported", async () => {
  const errors: unknown[] = [];
  const clock = (await startSite()).start("a", { onError: (error) => errors.push(error) });
  const { group } = memberOf(clock, { guardMs: 0 });
  group.lock("pump", async (grant) => {
    grant.on("lost", () => errors.push("lost"));
    throw await Promise.resolve("no answer");
  });
  await acquire(group, "pump");
  expect(errors).toEqual(["no answer", "lost"]);
});

test("a throw in a holder's later timer ends the hold within a lease", async () => {
  vi.spyOn(console, "warn").mockImplementation(() => {});
  const { group } = memberOf((await startSite()).start("a"), { leaseMs: 1000, guardMs: 0 });
  const first = await acquire(group, "pump");
  process.emit("uncaughtExceptionMonitor", new Error("no sensor"));
  await acquire(group, "pump");
  expect(first.held()).toBe(false);
  expect(console.warn).toHaveBeenCalledWith(expect.stringContaining("pump: the app threw"));
});

test("a replica's async callbacks have their rejections reported", async () => {
  const errors: unknown[] = [];
  const clock = (await startSite()).start("a", { onError: (error) => errors.push(error) });
  const { counter } = memberOf(clock);
  counter.on("change", () => Promise.reject("of the listener"));
  counter.submit(1, () => Promise.reject("of the callback"));
  await eventually(() => expect(errors).toEqual(["of the listener", "of the callback"]));
});

test("an async reducer is refused in words", async () => {
  const { group } = memberOf((await startSite()).start("a"));
  const later = async () => Promise.reject("no answer");
  expect(() => group.replicate<unknown, number>("n", 0, later)).toThrow("reducer of n is async");
  const wrapped = group.replicate<unknown, number>("n", 0, () => later());
  await expect(submit(wrapped, 1)).rejects.toThrow("the reducer returned a promise");
});

test("a time-out beyond setTimeout's range does not end at once", async () => {
  const { group } = memberOf((await startSite()).start("a"));
  const outcome = await new Promise((done) =>
    group.lock("pump", () => done("granted"), { timeoutMs: 2 ** 32, onFail: done }),
  );
  expect(outcome).toBe("granted");
});

test("misuse throws an error that names it", async () => {
  const clock = (await startSite()).start("a");
  const order = attach(clock);
  expect(() => join({ ...order }, "line1")).toThrow("the order that attach() returned");
  expect(() => join(order, "a/b")).toThrow(TypeError);
  expect(() => join(order, "line1", { leaseMs: 5 })).toThrow("leaseMs");
  const group = join(order, "line1");
  expect(() => group.lock("", () => {})).toThrow(TypeError);
  await closed(clock);
  expect(() => join(order, "line2")).toThrow("is closed");
  await expect(acquire(group, "pump")).rejects.toBe("closed");
});

const PROGRAM = `
  import { attach, connect, type Grant, join } from "driftlock/client";
  const clock = connect(SETTINGS);
  const group = join(attach(clock), "line1");
  group.lock("pump", (grant: Grant) => {
    grant.on("lost", () => console.log("lost", grant.held()));
    group.lock("pump", () => {}, { timeoutMs: 1e6, onFail: (error) => console.log(error) });
    clock.close();
  });`;

test("close() ends what is held and what waits, and lets the process exit", async () => {
  const settings = JSON.stringify((await startSite()).settingsFor("server"));
  const source = PROGRAM.replace("SETTINGS", settings).replace(/type Grant,|: Grant/g, "");
  const folder = userProject({ "main.js": source });
  expect(await runNode(folder, ["main.js"])).toEqual({
    stdout: "lost false\nclosed\n",
    stderr: "",
  });
});

const BOARD_APP = `
  import { connect } from "driftlock/board";
  import { type Grant, join } from "driftlock/board/group";
  import { attach } from "driftlock/board/order";

  const group = join(attach(connect()), "line1", { leaseMs: 5000 });
  const counter = group.replicate("counter", 0, (total, amount: number) => total + amount);
  group.lock("pump", (grant: Grant) => {
    counter.submit(1, (_error, total) => {
      console.log("run " + total);
      grant.release();
    });
  });
  // @ts-expect-error A command has the reducer's type.
  export const wrong = (): unknown => counter.submit("one");`;

test("a TypeScript board app builds and runs", async () => {
  const folder = userProject({ "app.ts": BOARD_APP });
  const nodes = [{ id: "node", count: 3, app: joinPath(folder, "app.ts") }];
  const texts: string[] = [];
  const result = simulate(await resolveScenario({ duration: "30s", nodes }), {
    onLog: (record) => "text" in record && texts.push(record.text),
  });
  expect(result.violations).toEqual([]);
  expect(texts).toEqual(["run 1", "run 2", "run 3"]);
});

const CLIENT = `
  import { attach, compareHybrid, connect, type Stamp } from "driftlock/client";
  const stamps: Stamp[] = [attach(connect({ id: "a", broker: "mqtt://127.0.0.1" })).event()];
  stamps.sort(compareHybrid);
  // @ts-expect-error The broker is required.
  connect({ id: "a" });`;

test("programs and board apps type-check, with no need of Node's types", async () => {
  const settings = { id: "a", broker: "mqtt://hub", dataDir: "data", username: "a", password: "b" };
  const files = {
    "client.ts": CLIENT,
    "member.ts": PROGRAM.replace("SETTINGS", JSON.stringify(settings)),
    "app.ts": BOARD_APP,
  };
  expect(await typeErrors(userProject(files), ...Object.keys(files))).toBe("");
});
