import { expect, test } from "vitest";
import { scratchFolder } from "../../scenario/scratch.js";
import { run } from "../../run.js";
import { failure, printed } from "./app.js";

const write = scratchFolder();

const I2C = "var i2c = new I2C(); i2c.setup({ scl: D22, sda: D21 });";
const SPI = "var spi = new SPI(); spi.setup({ sck: D18, mosi: D23, miso: D19 });";

test("with no device, I2C reads 255s in the wire's time, and SPI reads its pin", async () => {
  const code = `${I2C} ${SPI} i2c.writeTo(0x53, 1); print(i2c.readFrom(0x53, 2).join(), getTime() * 1e6 | 0);
    print(spi.send([1, 2]).join()); pinMode(D19, "input_pullup"); print(spi.send(7));`;
  expect(await printed(code)).toEqual([expect.stringMatching(/^255,255 4(49|50)$/), "0,0", "255"]);
});

test("a built app reaches the devices of built stubs", async () => {
  const stubs = write(
    "stubs.js",
    `var simulator = require("simulator"), register;
    simulator.addI2C({
      sda: D21, address: 0x53,
      write: function (bytes) { register = bytes[0]; },
      read: function () { return [register, simulator.level(D4) * 100]; },
    });
    simulator.addSPI({ sck: D18, cs: D5, transfer: function (bytes, isFirst) { return [bytes[0] + 1, +isFirst]; } });
    simulator.addNeopixels({ pin: D13, write: function (bytes) { print("strip", bytes.join()); } });`,
  );
  const app = write(
    "app.js",
    `${I2C} ${SPI} require("timer").list();
    setTimeout(function () {
      print(i2c.readReg(0x53, 9, 3).join(), i2c.readFrom(0x54, 1).join());
      print(spi.send([1, 0], D5).join(), spi.send([1, 0]).join());
      D5.reset();
      print(spi.send([3, 0]).join(), spi.send([5, 0]).join());
      require("neopixel").write(D13, new Uint8ClampedArray([1, 2, 3]));
      require("neopixel").write(D14, [4, 5, 6]);
    }, 1000);`,
  );
  const inputs = [{ at: "0s", pin: "D4", value: 0.25 }];
  const { texts, violations } = await run({ nodes: [{ app, stubs }], inputs });
  expect([violations, texts]).toEqual([[], ["9,25,255 255", "2,1 0,0", "4,1 6,0", "strip 1,2,3"]]);
});

test("a stub may still stand in for a whole class or module", async () => {
  const stubCode = "exports.I2C = function () { this.id = 1; }; exports.neopixel = { id: 2 };";
  expect(await printed('print(new I2C().id, require("neopixel").id)', { stubCode })).toEqual([
    "1 2",
  ]);
});

test.each([
  ["ESP32", "new I2C().readFrom(1, 1)", "Call setup"],
  ["ESP32", "new I2C().setup({ scl: D22, sda: D34 })", "D34 cannot be an output"],
  ["ESP32", "new SPI().setup({ clk: D18 })", 'Unknown option "clk"'],
  ["ESP32", 'require("neopixel").write(D4, [1, 2])', "multiple of 3"],
  [
    "PICO_R1_3",
    'require("neopixel").write(B4, [1, 2, 3])',
    "These can drive NeoPixels: A7, B5, B15",
  ],
])("%s refuses %s", async (board, code, cause) => {
  expect(await failure(code, board)).toContain(cause);
});
