import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { runCommand, userProject } from "../firmware/client/user-project.js";
import { bareClient, publish, soon, subscribe } from "../gateway/broker/bare-client.js";
import { withoutThreads } from "../gateway/stand-ins.js";
import { describeOnEspruino, startEspruino } from "../support/espruino.js";
import { BROKERS, startSiteOn } from "./site.js";

beforeEach(withoutThreads);

const counted = (length: number, prefix: string) => Array.from({ length }, (_, at) => prefix + at);

const ECHO = `
var clock = require("driftlock").connect();
clock.on("connect", function () {
  clock.subscribe("küche/tür", function (text) { console.log("heard " + text); });
});
function report(count) {
  clock.publish("küche/reading", "21 °C " + count, { qos: 1 }, function (error) {
    console.log("sent " + error);
  });
}
clock.subscribe("report", function () { for (var count = 0; count < 8; count++) report(count); });
clock.on("sync", function () { console.log("synced"); });`;

const SLEEPER = `
var clock = require("driftlock").connect();
clock.subscribe("lamp/+", function (text, topic, isRetained) {
  console.log("heard " + text + " " + isRetained);
});
clock.on("sync", function () {
  clock.close({ sleepMs: 1000 }, function () { console.log("asleep"); });
});`;

describeOnEspruino("delivery on the real interpreter", () => {
  describe.each(BROKERS)("and %s", (broker) => {
    async function start(app: string) {
      const site = await startSiteOn(broker);
      const folder = userProject({ "app.js": app });
      await runCommand(folder, [
        ...["build", "app.js", "--board", "LINUX", "--id", "lamp", "--out", "out.js"],
        ...["--broker", site.link.url, "--data", site.dataDir],
      ]);
      function boot() {
        const { child, ended, lines } = startEspruino(readFileSync(join(folder, "out.js"), "utf8"));
        const text = () => lines().map((line) => Buffer.from(line, "latin1").toString());
        const said = (word: string) => text().filter((line) => line.startsWith(word));
        async function powerOff() {
          child.kill("SIGKILL");
          await ended;
          expect(text().filter((line) => /Uncaught|driftlock:|ERROR/.test(line))).toEqual([]);
        }
        return { said, powerOff };
      }
      return { site, boot };
    }

    test("a link cut with messages in flight loses none either way", async () => {
      const { site, boot } = await start(ECHO);
      const door = await bareClient(site, "door", { clean: true }, subscribe("küche/reading"));
      const lamp = boot();
      await soon(() => expect(lamp.said("synced")).toHaveLength(1));

      site.link.swallow("report");
      await door.exchange(publish("report", "", { qos: 0 }));
      await soon(() => expect(site.link.swallowed()).toMatch(/reading.*C 7/s));
      const commands = counted(8, "21 °C ");
      await door.deliver(...commands.map((text) => publish("küche/tür", text)));
      await soon(() => expect(site.link.swallowed()).toMatch(/tür/));
      expect([lamp.said("sent"), lamp.said("heard")]).toEqual([[], []]);
      site.link.cut();

      await soon(() => expect(lamp.said("sent")).toEqual(Array(8).fill("sent undefined")));
      await door.exchange();
      expect(door.texts()).toEqual(counted(8, "21 °C "));
      expect(lamp.said("heard 21")).toEqual(commands.map((text) => `heard ${text}`));
      await lamp.powerOff();
    });

    test("a sleeper gets its commands once, and the retained one at each of 30 wakes, through a restart", async () => {
      const { site, boot } = await start(SLEEPER);
      async function wakeOnce() {
        const lamp = boot();
        await soon(() => expect(lamp.said("asleep")).toHaveLength(1));
        await lamp.powerOff();
        return lamp.said("heard");
      }
      const commands = counted(50, "blink ");
      const setting = "heard 21 °C true";
      const door = await bareClient(site, "door", { clean: true });
      await door.deliver(publish("lamp/setting", "21 °C", { retain: true }));
      expect(await wakeOnce()).toEqual([setting]);
      await door.deliver(...commands.map((text) => publish("lamp/command", text)));
      await site.restart();
      expect(await wakeOnce()).toEqual([...commands.map((text) => `heard ${text} false`), setting]);
      for (let count = 2; count < 30; count++) expect(await wakeOnce()).toEqual([setting]);
    });
  });
});
