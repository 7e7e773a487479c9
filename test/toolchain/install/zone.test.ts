import { join } from "node:path";
import { expect, test } from "vitest";
import { hostZone } from "../../../firmware/client/host-zone.js";
import { aheadMsIn } from "../../../firmware/core/calendar/zone.js";
import { Zone } from "../../../sim/boards/espruino/library/zone.js";
import { loadScenario } from "../../../sim/scenario/load.js";
import { loadBench } from "../../../toolchain/bench/load.js";
import { boardZone } from "../../../toolchain/install/zone.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../../support/espruino.js";

const START_MS = Date.UTC(2026, 0);
const HOUR_MS = 3_600_000;

test.each([
  ["UTC", "0"],
  ["Asia/Kathmandu", "345"],
  ["Pacific/Marquesas", "-570"],
  ["Europe/Berlin", "60,60,4,0,2,0,120,4,0,9,0,180"],
  ["Europe/Dublin", "60,0,4,0,2,0,60,4,0,9,0,120"],
  ["America/St_Johns", "60,-210,1,0,2,0,120,0,0,10,0,120"],
  ["Australia/Lord_Howe", "30,630,0,0,9,0,120,0,0,3,0,120"],
  ["America/Santiago", "60,-240,0,6,8,1,0,0,6,3,1,0"],
  ["Asia/Jerusalem", "60,120,3,4,2,1,120,4,0,9,0,120"],
  ["America/Nuuk", "60,-120,4,0,2,-1,1380,4,0,9,0,0"],
  ["Africa/Cairo", "60,120,4,5,3,0,0,4,4,9,1,0"],
])("%s is %s", (name, zone) => {
  expect(boardZone(name, START_MS)).toBe(zone);
});

test("a zone is judged from the given time on", () => {
  expect(() => boardZone("America/Mexico_City", Date.UTC(2020, 0))).toThrow("from 2020 to 2032");
  expect(boardZone("America/Mexico_City", START_MS)).toBe("-360");
});

test.each([
  ["Europe/Berln", /:2:.*Unknown time zone "Europe\/Berln". Did you mean "Europe\/Berlin"/],
  ["Africa/Casablanca", /:2:.*A board cannot represent Africa\/Casablanca/],
])("%s is refused at its line", async (name, message) => {
  const folder = temporaryFolder({
    "bench.yaml": `nodes: [{ id: a, device: /dev/null }]\ntimezone: ${name}`,
    "scenario.yaml": `nodes: [{ id: a }]\ntimezone: ${name}\nduration: 1s`,
  });
  await expect(loadBench(join(folder, "bench.yaml"))).rejects.toThrow(message);
  await expect(loadScenario(join(folder, "scenario.yaml"))).rejects.toThrow(message);
});

/** One name for each set of rules that the host's zones come to, and the names that were refused. */
function survey() {
  const names = new Map<string, string>();
  const refused: string[] = [];
  for (const name of Intl.supportedValuesOf("timeZone")) {
    try {
      names.set(boardZone(name, START_MS), name);
    } catch {
      refused.push(name);
    }
  }
  const zones = [...names].map(([text, name]) => {
    const aheadMsAt = hostZone(name);
    return {
      name,
      numbers: text.split(",").map(Number),
      aheadMsAt,
      timesMs: timesToTry(aheadMsAt),
    };
  });
  return { zones, refused };
}

/** Both sides of each change until 2038, and each New Year. */
function timesToTry(aheadMsAt: (timeMs: number) => number): number[] {
  const timesMs = [START_MS];
  for (let dayMs = START_MS; dayMs < Date.UTC(2038, 0); dayMs += 24 * HOUR_MS) {
    if (aheadMsAt(dayMs) === aheadMsAt(dayMs + 24 * HOUR_MS)) continue;
    let atMs = dayMs;
    while (aheadMsAt(atMs) === aheadMsAt(dayMs)) atMs += HOUR_MS / 4;
    timesMs.push(atMs - 1, atMs, Date.UTC(new Date(atMs).getUTCFullYear(), 0));
  }
  return timesMs;
}

let surveyed: ReturnType<typeof survey> | undefined;

test("every zone of the host's is right in Lua's and the emulator's arithmetic, or is refused", () => {
  const { zones, refused } = (surveyed ??= survey());
  expect(refused).toContain("Africa/Casablanca");
  expect(refused.length).toBeLessThan(10);
  for (const { name, numbers, aheadMsAt, timesMs } of zones) {
    const emulated = new Zone();
    if (numbers.length > 1) emulated.setters.setDST(...numbers);
    else emulated.setters.setTimeZone(numbers[0] / 60);
    const expected = timesMs.map((ms) => aheadMsAt(ms));
    expect(
      timesMs.map((ms) => aheadMsIn(numbers, ms)),
      name,
    ).toEqual(expected);
    expect(
      timesMs.map((ms) => emulated.at(ms).aheadMinutes * 60_000),
      name,
    ).toEqual(expected);
  }
});

describeOnEspruino("on the interpreter", () => {
  test("every zone changes at the host's millisecond", async () => {
    const { zones } = (surveyed ??= survey());
    const script = zones.map(
      ({ numbers, timesMs }) => `
        ${numbers.length > 1 ? `E.setDST(${numbers})` : `E.setTimeZone(${numbers[0]} / 60)`};
        print([${timesMs}].map(function (ms) { return -new Date(ms).getTimezoneOffset(); }).join());`,
    );
    expect(await runEspruino(script.join(""))).toEqual(
      zones.map(({ timesMs, aheadMsAt }) => timesMs.map((ms) => aheadMsAt(ms) / 60_000).join()),
    );
  }, 60_000);
});
