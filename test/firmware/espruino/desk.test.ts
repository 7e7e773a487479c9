/** Reports of errors, and the forwarded console, on the emulated board and the real interpreter. */
import { setTimeout as sleep } from "node:timers/promises";
import { generate } from "mqtt-packet";
import { describe, expect, test } from "vitest";
import { waitUntil } from "../../../benchmarks/rig/rig.js";
import { parseReport } from "../../../gateway/services/fleet/app-report.js";
import { TimeService } from "../../../gateway/services/time-service.js";
import { findProfile } from "../../../toolchain/boards/profiles.js";
import { describeOnEspruino } from "../../support/espruino.js";
import { type ClientCase, emulated, emulatedBoard, realInterpreter, runCase } from "./platforms.js";
import { message, type Peer } from "./scripted-broker.js";

type Broker = Parameters<ClientCase["check"]>[0]["broker"];

const APP = "driftlock/app/lamp";
const REFUSED = 0x80;

/** Lets the board in, and answers its first request. A gateway's reply can overtake its SUBACK. */
async function serve(broker: Broker, deskCode = 0, isReplyFirst = false) {
  const peer = await broker.accept();
  const { messageId } = await peer.packet("subscribe");
  const [request] = peer.publishes("driftlock/sync/");
  const now = () => ({ era: 1, timeMs: 1.8e12, monotonicMs: 0 });
  const { reply } = new TimeService().answer(String(request.payload), now(), now)!;
  const packets = [
    generate({ cmd: "suback", messageId, granted: [0, deskCode] }),
    message("driftlock/time/lamp", reply),
  ];
  for (const packet of isReplyFirst ? packets.reverse() : packets) peer.send(packet);
  return peer;
}

const heard = (peer: Peer) => peer.publishes(APP).map(({ payload }) => String(payload));
const tell = (peer: Peer, text: string) => peer.send(message("driftlock/desk/lamp", text));
const poke = (peer: Peer, text = "") => peer.send(message("poke", text));

async function until(peer: Peer, isWanted: (payload: string) => boolean) {
  await waitUntil(
    () => heard(peer).some(isWanted),
    () => `Not among: ${heard(peer).join(" / ")}`,
  );
  return heard(peer).find(isWanted)!;
}

const reportOf = async (peer: Peer, errorCount: number) =>
  parseReport(await until(peer, (text) => parseReport(text)?.errorCount === errorCount))!;

const CASES: ClientCase[] = [
  {
    name: "a board reports after its first reply and when asked, and ignores what it does not know",
    app: "",
    async check({ broker }) {
      const peer = await serve(broker, 0, true);
      expect(peer.filters()).toEqual(["driftlock/time/lamp", "driftlock/desk/lamp"]);
      const { boot } = await reportOf(peer, 0);
      for (const text of ["", "zebra", "?", "u123"]) tell(peer, text);
      await until(peer, (text) => text === "u-");
      expect(heard(peer)).toEqual([`r1,${boot},,0`, `r1,${boot},,0`, "u-"]);
    },
  },
  {
    name: "a broker that refuses the desk hears no report, and the app no refusal",
    app: `clock.on("denied", print);
      clock.on("sync", function () { throw new Error("boom"); });
      process.on("uncaughtException", function () { clock.publish("thrown", ""); });`,
    async check({ broker, printed }) {
      const peer = await serve(broker, REFUSED, true);
      await peer.published("thrown", 1);
      expect(heard(peer)).toEqual([]);
      expect((await printed(1)).join()).not.toMatch(/refused|desk/);
    },
  },
  {
    name: "a board that leaves at its first sync reports before it goes",
    app: 'clock.on("sync", function () { clock.close({ sleepMs: 1000 }); });',
    async check({ broker }) {
      const peer = await serve(broker);
      await peer.packet("disconnect");
      expect(heard(peer)).toEqual([expect.stringMatching(/^r1,/)]);
    },
  },
  {
    name: "an error reaches the report, the cable and the app's own listener",
    app: `process.on("uncaughtException", function (error) { print("mine " + error.message); });
      clock.subscribe("poke", function () { throw new Error("boom, again"); });`,
    async check({ broker, printed }) {
      const peer = await serve(broker);
      poke(peer);
      expect((await reportOf(peer, 1)).lastError).toMatchObject({
        text: "Error: boom, again",
        isAtStart: false,
      });
      expect(await printed(1, "mine")).toEqual(["mine boom, again"]);
      expect(await printed(1, "Uncaught")).toEqual([expect.stringContaining("Error: boom, again")]);
    },
  },
  {
    name: "a callback's error keeps its text beside other timers that catch",
    // These come due in the same pass as the timer that throws the error again.
    app: `function nothing() { try {} catch (error) {} }
      clock.subscribe("poke", function () { throw new Error("boom"); });
      clock.subscribe("poke", function () {
        setTimeout(nothing, 0);
        for (var at = 0; at < 100; at++);
      });`,
    async check({ broker }) {
      const peer = await serve(broker);
      poke(peer);
      expect((await reportOf(peer, 1)).lastError?.text).toBe("Error: boom");
    },
  },
  {
    name: "an app that dies before connect() is connected, so that it can be seen and replaced",
    // A script on Linux ends at an error in its top level. The flash tests have that case.
    prelude: 'require("driftlock"); setTimeout(function () { throw { code: 7 }; }, 0); if (!E)',
    app: "",
    async check({ broker }) {
      const { lastError } = await reportOf(await serve(broker), 1);
      expect(lastError).toMatchObject({ text: '{"code":7}', isAtStart: true });
      expect(lastError?.ageMs).toBeGreaterThan(1900);
    },
  },
  {
    name: "a burst of errors is counted whole in two reports, and leaks nothing",
    app: `var left, used = [];
      function fail() {
        if (left === 90 || left === 1) used.push(process.memory().usage);
        if (--left) setTimeout(fail, 0);
        else print("grew " + (used[1] - used[0]));
        throw "again";
      }
      clock.subscribe("poke", function () { left = 100; setTimeout(fail, 0); });`,
    async check({ broker, printed }) {
      const peer = await serve(broker);
      poke(peer);
      const [growth] = await printed(1, "grew");
      tell(peer, "?");
      await reportOf(peer, 100);
      expect(Number(growth.slice("grew ".length))).toBeLessThan(15);
      expect(heard(peer).length).toBeLessThan(8);
    },
  },
  {
    name: "the console is forwarded only while watched, ten lines a second, and the rest counted",
    app: `clock.subscribe("poke", function (count) {
        for (var line = 0; line < count; line++) (line % 2 ? print : console.log)("line", line, [1]);
        clock.publish("done", Object.keys(console).concat(Object.keys(global).indexOf("print")).join());
      });`,
    async check({ broker, printed }) {
      const peer = await serve(broker);
      const lines = () => heard(peer).filter((text) => text[0] === "l");
      // It has not yet printed, and Espruino makes `console` at its first use.
      tell(peer, "w30000");
      poke(peer, "25");
      await until(peer, (text) => text === "d15");
      expect(lines()).toEqual(Array.from({ length: 10 }, (_, line) => `lline ${line} [1]`));
      tell(peer, "w1");
      // Once the watch has run out, none of the printing functions is covered.
      for (let count = 2, covered = ""; covered !== "-1"; count++) {
        await sleep(200);
        poke(peer, "0");
        covered = String((await peer.published("done", count))[count - 1].payload);
      }
      const doneCount = peer.publishes("done").length;
      poke(peer, "1");
      await peer.published("done", doneCount + 1);
      expect([lines().length, (await printed(26, "line")).length]).toEqual([10, 26]);
    },
  },
];

/** The Linux build's memory grows without end, so there the event is raised by hand. */
const shortage = (exhaust: string): ClientCase => ({
  name: "running out of memory is counted each time, and the board goes on",
  app: `clock.subscribe("poke", function () { setTimeout(function () { ${exhaust} }, 0); });`,
  async check({ broker }) {
    const peer = await serve(broker);
    poke(peer);
    expect((await reportOf(peer, 1)).lastError?.text).toBe("Out of memory");
    poke(peer);
    await reportOf(peer, 2);
  },
});

describe("on the emulated board", () => {
  const filling = shortage("var all = []; for (;;) all.push({ at: all.length });");
  test.concurrent(filling.name, () => runCase(emulated(findProfile("ESP8266_4MB")), filling));
  for (const each of CASES) test.concurrent(each.name, () => runCase(emulatedBoard, each));
});
describeOnEspruino("on the interpreter", () => {
  const raised = shortage('E.emit("errorFlag", ["FIFO_FULL"]); E.emit("errorFlag", ["MEMORY"]);');
  test.concurrent(raised.name, () => runCase(realInterpreter, raised));
  for (const each of CASES) test.concurrent(each.name, () => runCase(realInterpreter, each));
});
