import { expect, test } from "vitest";
import { failure, printed } from "./app.js";

const SLEEPERS = [
  ["ESP32", "ESP32"],
  ["ESP32C3", "ESP32"],
  ["ESP8266_4MB", 'require("ESP8266")'],
];

test.each(SLEEPERS)(
  "%s wakes from its longest sleep, and refuses a longer",
  async (board, chip) => {
    const code = `print("up"); ${chip}.deepSleep(2147483647);`;
    expect(await printed(code, { board }, { duration: "1h" })).toEqual(["up", "up"]);
    expect(await failure(`${chip}.deepSleep(2147483648)`, board)).toContain(
      `${board} sleeps for at most 2147483647 microseconds (35.8 minutes)`,
    );
  },
);

test.each(["1000.5", '"1000"'])("an ESP8266 refuses to sleep for %s", async (us) => {
  expect(await failure(`require("ESP8266").deepSleep(${us})`, "ESP8266_4MB")).toContain("integer");
});

test.each([
  ["ESP32.deepSleep(3600e6)", "sleeps for at most"],
  ["digitalWrite(D34, 1)", "D34"],
])("a catch does not hide %s, for which a board raises no error", async (call, cause) => {
  expect(await failure(`try { ${call} } catch (error) {}`, "ESP32")).toContain(cause);
});
