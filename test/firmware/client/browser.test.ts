import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { build } from "esbuild";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { attach, compare, type Stamp } from "../../../firmware/client/node.js";
import { bareClient, publish, sleeper, subscribe } from "../../gateway/broker/bare-client.js";
import { eventually } from "../../gateway/rig.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { describeInBrowser } from "../../support/browser.js";
import { memberOf } from "./members.js";
import { startSite } from "./site.js";
import { userProject } from "./user-project.js";

beforeEach(withoutThreads);

/** As a user's bundler makes it. An import of a Node module would fail the build. */
async function makeBundle() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: userProject({ "page.js": 'export * from "driftlock/client";' }),
    entryPoints: ["page.js"],
    bundle: true,
    platform: "browser",
    globalName: "driftlock",
    metafile: true,
    write: false,
  });
  return { script: outputFiles[0].text, inputs: Object.keys(metafile.inputs) };
}

let bundled: ReturnType<typeof makeBundle> | undefined;
const bundle = () => (bundled ??= makeBundle());

async function servePage() {
  const { script } = await bundle();
  const server = createServer(({ url }, response) => {
    const type = url === "/" ? "html" : "javascript";
    response.setHeader("content-type", `text/${type}; charset=utf-8`);
    response.end(url === "/" ? '<script src="page.js"></script>' : script);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function startPageSite() {
  const site = await startSite({ listeners: { webSocket: { port: 0, origins: [] } } });
  const broker = `ws://127.0.0.1:${site.gateway.listenerPorts.webSocket}`;
  const settings = JSON.stringify({ ...site.settingsFor("page"), broker });
  return { site, address: await servePage(), settings };
}

test("the browser build holds no module of Node's", async () => {
  const { inputs } = await bundle();
  expect(inputs.join()).toContain("client/browser-store.js");
  expect(inputs.filter((path) => /firmware\/client\/node|libsql|env-paths/.test(path))).toEqual([]);
});

describeInBrowser("in Chromium", (open) => {
  test("a page syncs, trades stamps, outlives a reload, and yields its id to a newer one", async () => {
    const { site, address, settings } = await startPageSite();
    const server = attach(await site.synced("server"));
    const heard: Stamp[] = [];
    server.subscribe("ask", (_data, stamp) => {
      heard.push(stamp!);
      server.publish("answer", "hello");
    });
    const { page, errors } = await open(`http://${address}/`);
    const start = `var clock = driftlock.connect(${settings}), order = driftlock.attach(clock);`;

    const fromMs = site.gateway.nowMs();
    const after = await page.evaluate<Stamp>(`${start} new Promise((done) => {
      order.subscribe("answer", () => done(order.event()));
      clock.on("sync", () => order.publish("ask", "anyone?"));
    })`);
    expect(after.latest).toBeGreaterThan(fromMs);
    expect(after.earliest).toBeLessThan(site.gateway.nowMs());
    expect(after.vector).toEqual({ page: 3, server: 2 });
    expect(compare(heard[0], after)).toBe("before");

    await page.reload();
    expect(await page.evaluate(`${start} order.event()`)).toMatchObject({
      lamport: 1002,
      life: after.life,
    });

    const [tab] = await Promise.all([page.waitForEvent("popup"), page.evaluate('void open("/")')]);
    await tab.waitForFunction("window.driftlock");
    expect(await tab.evaluate(`${start} order.event().lamport`)).toBeGreaterThan(2002);
    await eventually(() => expect(page.evaluate("order.event()")).rejects.toThrow(/closed|taken/));
    expect(errors).toEqual([]);
  });

  test("a crash that takes back what a page has stored repeats no stamp", async () => {
    const url = `http://${await servePage()}/`;
    const { page, errors } = await open(url);
    /** A newly started browser, whose disk holds `stored`. It has no broker, as in an outage. */
    async function stampFrom(stored: object) {
      await page.goto(url);
      return page.evaluate<[Stamp, object]>(`
        localStorage.clear();
        Object.assign(localStorage, ${JSON.stringify(stored)});
        var clock = driftlock.connect({ id: "page", broker: "ws://" + location.host });
        var stamp = driftlock.attach(clock).event();
        new Promise((done) => setTimeout(() => done([stamp, { ...localStorage }]), 50))`);
    }
    const [first, onDisk] = await stampFrom({});
    const [lost] = await stampFrom(onDisk);
    const [later] = await stampFrom(onDisk);
    expect(lost.lamport).toBeGreaterThan(first.lamport);
    expect(later.lamport).toBeGreaterThan(lost.lamport);
    expect(compare(lost, later)).toBe("concurrent");
    expect(errors.filter((error) => !error.includes("WebSocket"))).toEqual([]);
  });

  test("a page gets the command that waited for it, and its bytes are acknowledged", async () => {
    const { site, address, settings } = await startPageSite();
    await sleeper(site, "page", "tür");
    const server = await bareClient(site, "server", { clean: true }, subscribe("answer"));
    await server.deliver(publish("tür", "21 °C"));
    const { page, errors } = await open(`http://${address}/`);
    const heard = await page.evaluate(`
      var clock = driftlock.connect(${settings});
      new Promise((done) => clock.subscribe("tür", (text) =>
        clock.publish("answer", Uint8Array.of(0, 255), (error) => clock.close({}, () => done([text, !error])))))`);
    expect(heard).toEqual(["21 °C", true]);
    await server.exchange();
    expect(server.messages()).toMatchObject([{ payload: Buffer.from([0, 255]) }]);
    expect(await site.metrics()).toContain("driftlock_waiting_messages 0");
    expect(errors).toEqual([]);
  });

  test("a page takes a lock, and shares a counter with a Node program", async () => {
    const { site, address, settings } = await startPageSite();
    const { counter } = memberOf(site.start("server"));
    await new Promise((done) => counter.submit(40, done));
    const { page, errors } = await open(`http://${address}/`);
    const outcome = await page.evaluate(`
      var group = driftlock.join(driftlock.attach(driftlock.connect(${settings})), "line1");
      var counter = group.replicate("counter", 0, (total, amount) => total + amount);
      new Promise((done) => group.lock("pump", (grant) =>
        counter.submit(2, (error, total) => done([grant.held(), total]))))`);
    expect(outcome).toEqual([true, 42]);
    await eventually(() => expect(counter.state).toBe(42));
    expect(errors).toEqual([]);
  });
});
