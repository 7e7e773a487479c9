import { expect, test } from "vitest";
import { describeOnEspruino } from "../../../support/espruino.js";
import { AT_SPEED, CONNECT, steady } from "../../run.js";
import { interpreted, sameOnBoth } from "./engines.js";

describeOnEspruino("a board on the real interpreter", () => {
  test("has Espruino's language, and not Node's", async () => {
    const { texts } = await interpreted(`console.log(0.3 === 3 / 10); console.log({ a: [1] }, D2);
      console.log(JSON.stringify(new Date(2020, 1, 2)), new Date(5) - 1, new Date() instanceof Date);`);
    expect(texts).toEqual([
      "false",
      '{ \n  "a": [ 1 ]\n } D2',
      '"2020-02-02T00:00:00.000Z" 4 true',
    ]);
  });

  test("has virtual time in its timers, dates, promises and events", async () => {
    const code = `
      function say(what) { console.log(what + " " + Math.round(Date.now()) + " " + new Date().getSeconds()); }
      var emitter = {};
      emitter.on("x", say);
      var ticks = 0, ticking = setInterval(function () {
        say("tick");
        if (++ticks === 1) changeInterval(ticking, 100);
        else clearInterval(ticking);
      }, 700);
      clearTimeout(setTimeout(say, 5, "never"));
      setTimeout("say('text')", 20);
      new Promise(function (done) { setTimeout(done, 2000, "kept"); }).then(function (what) {
        emitter.emit("x", "event");
        say(what);
      });
      function onInit() { say("init"); }`;
    const { texts } = await sameOnBoth(code, { oscillator: steady() });
    expect(texts).toEqual([
      "init 0 0",
      "text 20 0",
      "tick 700 0",
      "tick 800 0",
      "kept 2000 2",
      "event 2000 2",
    ]);
  });

  test("gives one run for one seed, and draws its random numbers from the seed", async () => {
    const code = `${CONNECT} console.log([Math.random(), Math.randInt(1e6), E.hwRand()].join())`;
    const [first, again, other] = [
      await interpreted(code, AT_SPEED, { seed: 1 }),
      await interpreted(code, AT_SPEED, { seed: 1 }),
      await interpreted(code, AT_SPEED, { seed: 2 }),
    ];
    expect(first.nodes[0].status).toBe("synced");
    expect(again).toEqual(first);
    expect(other.texts[0].split(",").filter((draw) => first.texts[0].includes(draw))).toEqual([]);
  });

  test("takes the same time over its work as the default engine", async () => {
    const code = `${CONNECT}
      clock.every(1000, function () {
        var list = [3, 1, 2].sort(), bytes = new Uint8Array(50).fill(1);
        for (var i = 0; i < 20; i++) list.push(JSON.stringify({ i: i }).length + E.sum(bytes));
        digitalPulse(D4, 1, list.join().length);
      });`;
    const { log } = await sameOnBoth(code, AT_SPEED);
    expect(log.length).toBeGreaterThan(3);
  });

  test("has the emulated pins, hardware timer and Storage", async () => {
    const code = `
      var storage = require("Storage"), timer = require("timer");
      storage.write("a", { b: [1, "\\xff"] });
      storage.write("bytes", new Uint8Array([0, 200]));
      storage.write("twice", "exports.of = function (x) { return 2 * x; }");
      storage.open("log", "a").write("one\\n");
      console.log([storage.readJSON("a").b[1].charCodeAt(0), storage.read("bytes").charCodeAt(1),
        require("twice").of(4), storage.list(/^byt/), storage.open("log", "r").readLine().trim()].join());
      timer.add({ type: "EXEC", time: 300, fn: function () { D4.toggle(); } });
      setWatch(function (e) { console.log([e.pin === D5, e.state, e.time.toFixed(3), digitalRead(D5)].join()); }, D5);`;
    const inputs = [1, 0].map((value, index) => ({ at: `${index + 1}s`, pin: "D5", value }));
    const { texts } = await sameOnBoth(code, {}, { inputs });
    expect(texts).toEqual(["255,200,8,bytes,one", "true,true,1.000,1"]);
  });

  test("has stubs, and devices that call them back", async () => {
    const stubCode = `
      exports.I2C1 = { name: "stub" };
      require("simulator").addI2C({ sda: D4, address: 9, read: function (count) { return [count, 7]; } });`;
    const code = `var bus = new I2C();
      bus.setup({ scl: D5, sda: D4 });
      console.log([bus.readFrom(9, 2).join(), I2C1.name, require("I2C1").name, typeof SPI1].join(" "));`;
    expect((await sameOnBoth(code, { stubCode })).texts).toEqual(["2,7 stub stub undefined"]);
  });

  test("sleeps, and wakes with its Storage and nothing else", async () => {
    const code = `var storage = require("Storage"), boots = (storage.readJSON("boots") || 0) + 1;
      storage.writeJSON("boots", boots);
      console.log(boots + " " + global.left);
      global.left = true;
      ESP32.deepSleep(1200000);
      console.log("never");`;
    expect((await sameOnBoth(code)).texts).toEqual(["1 undefined", "2 undefined", "3 undefined"]);
  });

  test.each([
    ["an error", "null.x.y;", /Error: Can't read property 'x' of null/],
    [
      "an error in a timer",
      "setTimeout(function () { nothing(); }, 5);",
      /"nothing" is not defined/,
    ],
    ["an error in a listener", 'E.on("x", function () { nothing(); }); E.emit("x");', /"nothing"/],
    ["a rejection", "Promise.resolve().then(function () { nothing(); });", /rejection.*"nothing"/],
    ["a thrown string", 'throw "no";', /: no$/],
    ["a peripheral's refusal", "digitalWrite(99, 1);", /99/],
    ["a device with no stub", "Serial1.setup(9600);", /not emulated: Serial1/],
    ["the host's files", 'require("fs");', /not emulated: fs/],
    ["an open file", 'E.openFile("x", "w");', /not emulated: E.openFile/],
    ["the host's network", 'require("http");', /not emulated: http/],
    [
      "a loop without end",
      'for (var text = "-".repeat(9000); ; ) text.indexOf("-");',
      /never returns/,
    ],
    [
      "a loop of peripherals' calls",
      'for (var text = "-".repeat(9000); ; ) getTime(text.indexOf("-"));',
      /never returns/,
    ],
    ["a sleep that is too long", "try { ESP32.deepSleep(3600e6); } catch (error) {}", /at most/],
    ["recursion without end", "(function again() { again(); })();", /Too much recursion/],
    ["an interpreter that ends", 'getTime(); global["quit"]();', /The interpreter died/],
  ])("fails at the user's line on %s", async (_, code, message) => {
    const { violations } = await interpreted(`\n${code}`);
    expect(violations).toMatchObject([{ promise: "app", message: expect.stringMatching(message) }]);
    expect(violations[0].message).toMatch(/^app\.js:2:/);
  });
});
