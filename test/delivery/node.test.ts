import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../firmware/client/node.js";
import { issueCredentials } from "../../gateway/data-folder/credentials.js";
import { closed, next } from "../firmware/client/site.js";
import { bareClient, publish, soon, subscribe } from "../gateway/broker/bare-client.js";
import { withoutThreads } from "../gateway/stand-ins.js";
import { BROKERS, startSiteOn } from "./site.js";

beforeEach(withoutThreads);

const counted = (length: number, prefix: string) => Array.from({ length }, (_, at) => prefix + at);

describe.each(BROKERS)("the Node client on %s", (broker) => {
  async function start() {
    const site = await startSiteOn(broker);
    const files = new Map<string, string>();
    const store = { load: files.get.bind(files), save: files.set.bind(files) };
    function wake() {
      const clock = connect({
        id: "lamp",
        broker: site.link.url,
        store,
        ...issueCredentials(site.dataDir, "lamp"),
      });
      onTestFinished(() => closed(clock));
      return clock;
    }
    return { site, wake };
  }

  test("loses nothing either way when its link is cut with messages in flight", async () => {
    const { site, wake } = await start();
    const door = await bareClient(site, "door", { clean: true }, subscribe("küche/reading"));
    const clock = wake();
    const [heard, outcomes] = [[] as string[], [] as unknown[]];
    clock.on("connect", () =>
      clock.subscribe("küche/+/command", (text, topic) => heard.push(`${topic} ${text}`)),
    );
    await next(clock, "sync");

    site.link.swallow();
    const [readings, commands] = [counted(30, "21 °C "), counted(30, "öffnen ")];
    for (const text of readings)
      clock.publish("küche/reading", text, { qos: 1 }, (error) => outcomes.push(error));
    await door.deliver(...commands.map((text) => publish("küche/tür/command", text)));
    await soon(() => expect(site.link.swallowed()).toMatch(/(?=.*C 29)(?=.*ffnen 29)/s));
    expect([outcomes, heard]).toEqual([[], []]);
    site.link.cut();

    // It is offline, so this has to connect again.
    await next(clock, "disconnect");
    await closed(clock);
    await door.exchange();
    expect(outcomes).toEqual(Array(30).fill(undefined));
    expect(door.texts()).toEqual(readings);
    expect(heard).toEqual(commands.map((text) => `küche/tür/command ${text}`));
  });

  test("gets its commands once, and the retained one at each of 30 wakes, through a restart", async () => {
    const { site, wake } = await start();
    /** The manual's sleep pattern. */
    function wakeOnce() {
      const heard: string[] = [];
      const clock = wake();
      clock.subscribe("lamp/+", (text, _topic, isRetained) => heard.push(`${text} ${isRetained}`));
      return new Promise((done) =>
        clock.on("sync", () => clock.close({ sleepMs: 1000 }, () => done(heard))),
      );
    }
    const commands = counted(50, "blink ");
    const door = await bareClient(site, "door", { clean: true });
    await door.deliver(publish("lamp/setting", "21 °C", { retain: true }));
    expect(await wakeOnce()).toEqual(["21 °C true"]);
    await door.deliver(...commands.map((text) => publish("lamp/command", text)));
    await site.restart();
    expect(await wakeOnce()).toEqual([...commands.map((text) => `${text} false`), "21 °C true"]);
    for (let count = 2; count < 30; count++) expect(await wakeOnce()).toEqual(["21 °C true"]);
  });
});
