import { Aedes } from "aedes";
import { expect, onTestFinished, test, vi } from "vitest";
import { publish, soon, startRouter } from "./rig.js";

test.each(["door/a", "door/+"])("%s gets the last retained message, at QoS 0", async (filter) => {
  const { router, logIn } = await startRouter();
  const view = Buffer.from("open");
  router.retain("door/a", "shut");
  router.retain("door/a", view);
  view.fill(0);
  router.retain("door/b", "shut");
  router.retain("door/b", "");
  const peer = await (await logIn("lamp")).subscribe(["door/b", filter], 1);
  await soon(() => expect(peer.texts()).toEqual(["open"]));
  expect(peer.got("publish")).toMatchObject([{ topic: "door/a", retain: true, qos: 0 }]);
});

test("Aedes finds retained messages through the patched search", async () => {
  const createBroker = vi.spyOn(Aedes, "createBroker");
  onTestFinished(() => createBroker.mockRestore());
  const { router, logIn } = await startRouter();
  const { persistence } = await createBroker.mock.results[0].value;
  // With Aedes's own store left empty, only the patch can find it.
  vi.spyOn(persistence, "storeRetained").mockResolvedValue(undefined);
  router.retain("door", "open");
  const peer = await (await logIn("lamp")).subscribe(["door"]);
  await soon(() => expect(peer.texts()).toEqual(["open"]));
});

test("the hooks see the retain flag, and Aedes neither stores nor loses the message", async () => {
  const flags: boolean[] = [];
  const { router, logIn } = await startRouter({
    mayPublish: (_owner, { retain }) => flags.push(retain) > 0,
  });
  const early = await (await logIn("early")).subscribe(["door"]);
  (await logIn("lamp")).send(publish("door", "1", { retain: true }), publish("door", "2"));
  await soon(() => expect(early.texts()).toEqual(["1", "2"]));
  expect(flags).toEqual([true, false]);

  router.retain("last", "3");
  const late = await (await logIn("late")).subscribe(["+"]);
  await soon(() => expect(late.texts()).toEqual(["3"]));
});
