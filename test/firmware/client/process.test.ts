/** The built package in a user's own process, and the default store that outlives it. */
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { attach } from "../../../firmware/client/node.js";
import { eventually } from "../../gateway/rig.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { closed, startSite } from "./site.js";
import { runNode, userProject } from "./user-project.js";

beforeEach(withoutThreads);

const PROGRAM = `
  import { connect } from "driftlock";
  import { attach } from "driftlock/client";
  const clock = connect(JSON.parse(process.argv[2]));
  const order = attach(clock);
  console.log(order.event().lamport);
  clock.every(1000, () => {});
  if (process.argv[3] === "at once") clock.close();
  if (process.argv[3] === "synced") clock.on("sync", () => {
    order.publish("bye", "last words");
    clock.close();
  });`;

function run(settings: object, closeWhen: string, env?: NodeJS.ProcessEnv) {
  const folder = userProject({ "main.js": PROGRAM });
  const running = runNode(folder, ["main.js", JSON.stringify(settings), closeWhen], env);
  onTestFinished(() => void running.child.kill("SIGKILL"));
  return running;
}

test("close() flushes and lets the process exit, and the next run's stamps are later", async () => {
  const site = await startSite();
  const { client, inbox } = await site.login("reader");
  await client.subscribeAsync("bye");
  const settings = { ...site.settingsFor("server"), dataDir: undefined };
  const home = userProject({});
  const env = { HOME: home, XDG_DATA_HOME: home, LOCALAPPDATA: home };
  expect(await run(settings, "at once", env)).toEqual({ stdout: "1\n", stderr: "" });
  expect(await run(settings, "synced", env)).toEqual({ stdout: "1002\n", stderr: "" });
  await eventually(() => expect(JSON.parse(inbox[0].text).data).toBe("last words"));
});

test("an id is refused while another process has it, and is free once that is killed", async () => {
  const site = await startSite();
  const first = run(site.settingsFor("server"), "never");
  await once(first.child.stdout!, "data");
  expect(() => site.start("server")).toThrow('the id "server" is in use');
  first.child.kill("SIGKILL");
  await expect(first).rejects.toMatchObject({ stdout: "1\n" });
  expect(attach(site.start("server")).event().lamport).toBe(1002);
});

test("in one process too, an id has one clock at a time, and a closed one stamps no more", async () => {
  const site = await startSite();
  const first = site.start("a");
  attach(first).event();
  expect(() => site.start("a")).toThrow('the id "a" is in use');
  // On POSIX, closing any descriptor of a file can drop the process's lock on it.
  await expect(run(site.settingsFor("a"), "at once")).rejects.toThrow("is in use");
  await closed(first);
  expect(() => attach(first).event()).toThrow('the clock "a" is closed');
  expect(attach(site.start("a")).event().lamport).toBe(1002);
});

test("a damaged store is refused, and left as it is", async () => {
  const site = await startSite();
  await closed(site.start("a"));
  const folder = join(site.dataDir, "clients");
  const path = join(folder, readdirSync(folder)[0]);
  const damage = "not a database ".repeat(50);
  writeFileSync(path, damage);
  expect(() => site.start("a")).toThrow(`${path} cannot be read`);
  expect(readFileSync(path, "utf8")).toBe(damage);
});
