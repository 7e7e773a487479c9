import { expect, onTestFinished, test, vi } from "vitest";
import type { Connection } from "../../../firmware/client/connection.js";
import { Sender } from "../../../firmware/client/sender.js";
import { DEFAULT_LIMITS } from "../../../gateway/services/broker-rules/limits.js";

test("a retained message that the gateway has no room for is given up, and the next one goes", () => {
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => now.mockRestore());
  const connection = { isOnline: true, publish: vi.fn() };
  const sender = new Sender(connection as unknown as Connection, 1000, {
    callApp: (fn, error) => fn(error),
    later() {},
    warn() {},
    onSettled() {},
  });
  const answered = vi.fn();
  sender.publish("setting", "1", { retain: true }, answered);
  sender.publish("reading", "2", { qos: 1 });
  for (let count = 1; count <= 5; count++) {
    now.mockReturnValue(count * (DEFAULT_LIMITS.refusedMsMax + 100));
    connection.publish.mockClear();
    sender.takeDisconnect();
    sender.resend();
  }
  expect(String(answered.mock.calls)).toMatch(/refused a message on setting/);
  expect(connection.publish.mock.calls.map(([{ topic }]) => topic)).toEqual(["reading"]);
});
