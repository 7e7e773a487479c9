import { expect, test } from "vitest";
import { run } from "../../run.js";
import { failure, printed } from "./app.js";

test.each([
  ["ESP32C3", "digitalWrite(D34, 1)", "ESP32C3 has no pin D34. Its free pins are D0-D10, D18-D21"],
  ["ESP32C3", 'digitalWrite("D34", 1)', "ESP32C3 has no pin D34"],
  ["ESP32C3", "digitalRead(34)", "ESP32C3 has no pin 34"],
  [
    "ESP32C3",
    "setWatch(print, D18)",
    "D18 cannot be watched. These can be watched: D0-D10, D20-D21",
  ],
  ["ESP32C3", "analogRead(D5)", "These can be an analog input: D0-D4"],
  ["ESP32C3", "ESP32.deepSleepExt0(D6, 1)", "D6 cannot wake the board"],
  ["ESP32", "D6.set()", "On ESP32, D6 is wired to the flash chip"],
  ["ESP32", "D24.read()", "D24 does not exist on the chip"],
  ["ESP32", "digitalWrite([D4, D34], 0)", "D34 cannot be an output"],
  ["ESP32", "digitalPulse(D35, 1, 1)", "D35 cannot be an output"],
  ["ESP32", 'pinMode(D36, "input_pullup")', "D36 cannot be pulled up"],
  ["ESP32", 'pinMode(D4, "in")', 'Unknown pin mode "in"'],
  ["ESP32", "setWatch(print, D12)", "D12 cannot be watched"],
  [
    "ESP32",
    "for (var n = 12; n < 18; n++) analogWrite(n, 0.5)",
    "5 pins at the default frequency, and D17",
  ],
  ["ESP32", "for (var n = 12; n < 16; n++) analogWrite(n, 0.5, { freq: 50 })", "3 pins at"],
  ["ESP32S3", "analogRead(D4)", "D4 cannot be an analog input. No pin of this board can"],
  ["ESP8266_4MB", "LED1.set()", "ESP8266_4MB has no pin LED1"],
  ["ESP8266_4MB", "setWatch(print, NodeMCU.D0)", "D16 cannot be watched"],
  ["ESP8266_4MB", "analogRead(NodeMCU.A0)", "These can be an analog input: A0"],
  ["ESP8266_4MB", 'D4.mode("input_pulldown")', "D4 cannot be pulled down"],
  ["ESPRUINOWIFI", "A2.set()", "A2 is wired to the radio"],
  ["PICO_R1_3", "B11.set()", "PICO_R1_3 has no pin B11"],
  ["PICO_R1_3", "analogWrite(LED1, 0.5)", "B2 cannot give PWM"],
  ["PICO_R1_3", "setWatch(print, A5); setWatch(print, B5)", "B5 cannot be watched while A5 is"],
  ["LINUX", "analogRead(D1)", "No pin of this board can"],
])("%s refuses %s", async (board, code, cause) => {
  expect(await failure(code, board)).toContain(cause);
});

test.each([
  ["ESP32C3", 'if (typeof D34 !== "undefined") D34.set()'],
  ["ESP32", "D34.read(); analogRead(D39); setWatch(print, D35); getPinMode(D6)"],
  ["ESP32S3", "D48.set(); D6.set()"],
  ["ESP8266_4MB", "analogRead(); analogRead(A0); D16.set()"],
  ["PICO_R1_3", "analogWrite(LED1, 0.5, { soft: true }); setWatch(print, A5); setWatch(print, A5)"],
])("%s allows %s", async (board, code) => {
  expect(await printed(`${code}; print("ran")`, { board })).toEqual(["ran"]);
});

test.each([
  [{ inputs: [{ at: "1s", node: "b", pin: "D34", value: 1 }] }, /pin: ESP32C3 has no pin D34/],
  [{ inputs: [{ at: "1s", node: "a", pin: "D7", value: 1 }] }, /D7 is wired to the flash/],
  [{ wires: [{ from: "a.D34", to: "b.D4" }] }, /from: On ESP32, D34 cannot be an output/],
  [{ wires: [{ from: "a.D4", to: "b.D12" }] }, /to: On ESP32C3, D12 is wired/],
  [{ expect: { pinExclusive: "D34" } }, /expect\.pinExclusive: On ESP32, D34 cannot/],
  [
    { nodes: [{}, { board: "ESP32C3", expect: { pinSkew: { pin: "D22", max: "1ms" } } }] },
    /nodes\[1\]\.expect\.pinSkew\.pin: ESP32C3 has no pin D22/,
  ],
])("a scenario with %j is refused", async (written, cause) => {
  await expect(run({ nodes: [{}, { board: "ESP32C3" }], ...written })).rejects.toThrow(cause);
});
