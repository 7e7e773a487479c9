import { expect, test } from "vitest";
import { Presence } from "../../../gateway/outside/presence.js";
import { Fleet } from "../../../gateway/services/fleet/fleet.js";
import { TimeService } from "../../../gateway/services/time-service.js";
import { reading, request } from "../wire-samples.js";

const ERA = 50;

function createSite() {
  const fleet = new Fleet();
  let nowMs = 1000;
  const stamp = () => ({ era: ERA, timeMs: nowMs, monotonicMs: nowMs });
  const presence = new Presence(ERA, {
    record: (id, exchange) => void fleet.recordExchange(id, exchange),
    leave: (id, payload) => fleet.recordLeave(id, payload, stamp()),
  });
  return {
    ask(sequence: number, era?: number, fields: Parameters<typeof request>[0] = {}) {
      const payload = request({
        sequence,
        atSend: era ? reading(era, nowMs, 3) : undefined,
        ...fields,
      });
      presence.takeExchange("lamp", new TimeService().answer(payload, stamp(), stamp)!);
    },
    leave: (payload: string) => presence.takeLeave("lamp", payload),
    wait: (ms: number) => presence.sweep((nowMs += ms)),
    condition: () => fleet.row("lamp")?.condition,
  };
}

test("a replay from before the gateway started shows no board, and displaces none", () => {
  const { ask, leave, condition } = createSite();
  const replay = () => {
    for (const sequence of [1, 1]) ask(sequence, undefined, { boot: 5, status: "unsynced" });
    for (const sequence of [2, 3, 4]) ask(sequence, ERA - 1, { boot: 5, status: "holdover" });
    leave("1,5");
  };
  replay();
  expect(condition()).toBeUndefined();
  ask(9, ERA);
  replay();
  expect(condition()).toBe("synced");
});

test("a board that hears no reply is shown at its second request, and a sleeper at its goodbye", () => {
  const deaf = createSite();
  for (const sequence of [1, 2]) deaf.ask(sequence, undefined, { status: "unsynced" });
  expect(deaf.condition()).toBe("unsynced");
  const sleeper = createSite();
  sleeper.ask(1);
  sleeper.leave("1,77,60000");
  expect(sleeper.condition()).toBe("asleep");
});

test("a boot's only connection is ended by its will at once, and no replay revives it", () => {
  const { ask, leave, condition } = createSite();
  ask(1);
  ask(2, ERA);
  leave("1,77");
  ask(2, ERA);
  expect(condition()).toBe("offline");
});

test.each(["late", "repeated"])("a %s will counts only if the board then falls silent", (kind) => {
  const { ask, leave, wait, condition } = createSite();
  ask(1);
  ask(2, ERA);
  if (kind === "repeated") leave("1,77");
  ask(3, ERA, { status: kind === "late" ? "holdover" : "synced" });
  ask(4, ERA);
  leave("1,77");
  wait(20_000);
  expect(condition()).toBe("synced");
  ask(5, ERA);
  wait(45_000);
  expect(condition()).toBe("synced");
  leave("1,77");
  wait(250);
  expect(condition()).toBe("offline");
});
