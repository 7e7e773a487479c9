import { expect, onTestFinished, test, vi } from "vitest";
import { EventHistory } from "../../../web/dashboard/event-history.js";
import { openEvents } from "../../gateway/history/stored-events.js";
import { eventually } from "../../support/scratch.js";
import { stamp } from "../fixtures.js";

test("the page's events follow the gateway through a crash, and into another data folder", async () => {
  let site = openEvents();
  vi.stubGlobal("fetch", async (address: string) => {
    const query = new URLSearchParams(address.split("?")[1]);
    const from = query.has("from") ? Number(query.get("from")) : undefined;
    const take = from === undefined ? "newest" : "oldest";
    return Response.json(site.store.stamped.window({ sort: "arrival", take, from, limit: 9 }));
  });
  onTestFinished(() => void vi.unstubAllGlobals());
  const history = new EventHistory(() => {});
  const note = (label: string) => site.report(stamp(label, 1, { [label]: 1 }), label, 0, 0);
  const comesToHold = (...labels: string[]) => {
    history.follow(site.store.stamped.end);
    return eventually(() => expect(history.events.map(({ label }) => label)).toEqual(labels));
  };

  note("saved");
  site.restart();
  note("lost");
  await comesToHold("saved", "lost");
  site.restart(true);
  note("next");
  history.reconnect();
  await comesToHold("saved", "next");
  site = openEvents();
  note("other");
  history.reconnect();
  await comesToHold("other");
});
