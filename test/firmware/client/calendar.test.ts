import { beforeEach, expect, test } from "vitest";
import { attachCalendar, connect } from "../../../firmware/client/node.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { startSite } from "./site.js";

beforeEach(withoutThreads);

test("a cue fires at the local time of a zone that no board can hold", async () => {
  const timeZone = "Africa/Casablanca";
  const nativeNow = Date.now;
  const clock = await (await startSite()).synced("server", { timezone: timeZone });
  const dueMs = Math.ceil((clock.now() as number) / 1000) * 1000 + 3000;
  const time = new Date(dueMs).toLocaleTimeString("en-GB", { timeZone });
  const scheduledMs = await new Promise((resolve) => attachCalendar(clock).daily(time, resolve));
  expect(scheduledMs).toBe(dueMs);
  expect(clock.now()).toBeGreaterThanOrEqual(dueMs);
  expect(Date.now).toBe(nativeNow);
  expect(() => attachCalendar(clock).daily("7pm", () => {})).toThrow("bad time 7pm");
});

test("an unknown zone is refused", () => {
  expect(() => connect({ id: "a", broker: "mqtt://127.0.0.1:1", timezone: "Mars/Base" })).toThrow(
    "timezone must be a zone such as Europe/Berlin",
  );
});
