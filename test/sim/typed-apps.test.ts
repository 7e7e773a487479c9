/** A TypeScript app for each module, in a user's folder: its types hold, it builds, and it runs. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { type ScenarioFile, simulate } from "../../sim/index.js";
import { typeErrors, userProject } from "../firmware/client/user-project.js";

const ORDER_APP = `
  import { connect } from "driftlock/board";
  import { attach, type Stamp } from "driftlock/board/order";

  const clock = connect();
  const order = attach(clock);
  order.subscribe("door", (_data, stamp?: Stamp) => {
    if (!stamp || stamp.node === clock.id) return;
    // Commit wait: once the stamp's bound has passed, every later stamp is provably later.
    clock.whenPast(stamp.latest ?? 1, () => {
      const mine = order.event("light");
      console.log(order.compare(stamp, mine) + " " + order.compareTime(stamp, mine));
    });
  }, { causal: true });
  if (clock.id === "node1") clock.every(2000, () => order.publish("door", "open"));
  // @ts-expect-error A stamp is not a number.
  export const wrong = (): unknown => order.compare(1, 2);`;

const MUTEX_APP = `
  import { connect } from "driftlock/board";
  import { type Grant, join } from "driftlock/board/mutex";
  import { attach } from "driftlock/board/order";

  const clock = connect();
  const mutex = join(attach(clock), "line", ["m2", "m1"]);
  mutex.lock("bus", (grant: Grant) => {
    console.log(clock.status());
    grant.release();
  });
  // @ts-expect-error A lock needs a callback.
  export const wrong = (): unknown => mutex.lock("bus");`;

const SNAPSHOT_APP = `
  import { connect } from "driftlock/board";
  import { join } from "driftlock/board/group";
  import { attach as attachOrder } from "driftlock/board/order";
  import { attach } from "driftlock/board/snapshot";

  const order = attachOrder(connect());
  let sum = 0;
  const snapshots = attach(order, join(order, "g"), () => sum, (data: number) => (sum += data));
  snapshots.send("solo", 5);
  snapshots.collect((_error, cut) => console.log(JSON.stringify({ total: cut?.members[0].state })));
  // @ts-expect-error The data is a number.
  export const wrong = (): unknown => snapshots.send("solo", "five");`;

async function play(
  app: string,
  node: { id: string; count?: number },
  rest: Omit<ScenarioFile, "nodes">,
) {
  const nodes = [{ ...node, app: join(userProject({ "app.ts": app }), "app.ts") }];
  const texts: string[] = [];
  const result = await simulate(
    { nodes, ...rest },
    { onLog: (record) => "text" in record && texts.push(record.text) },
  );
  expect(result.violations).toEqual([]);
  return { texts, nodes: result.nodes };
}

test("a strict compiler takes the apps, and refuses their marked mistakes", async () => {
  const folder = userProject({
    "order.ts": ORDER_APP,
    "mutex.ts": MUTEX_APP,
    "snapshot.ts": SNAPSHOT_APP,
    "all.ts": 'import "./order.js"; import "./mutex.js"; import "./snapshot.js";',
  });
  expect(await typeErrors(folder, "all.ts")).toBe("");
});

test("an app orders events across a reboot", async () => {
  const { texts, nodes } = await play(
    ORDER_APP,
    { id: "node", count: 2 },
    { duration: "30s", faults: [{ at: "15s", kind: "reboot", node: "node1" }] },
  );
  expect(texts.length).toBeGreaterThan(10);
  expect(new Set(texts)).toEqual(new Set(["before before"]));
  // Two are the order's, and one is `driftlock.knock`.
  expect(nodes.map(({ flashWrites }) => flashWrites)).toEqual([3, 3]);
});

test("an app is granted a mutex with no gateway, on either clock", async () => {
  const pair = { id: "m", count: 2 };
  const faults: ScenarioFile["faults"] = [{ at: "0s", kind: "gateway-stop", for: "20s" }];
  const unsynced = await play(MUTEX_APP, pair, { duration: "15s", faults });
  const peers = await play(MUTEX_APP, pair, { duration: "15s", sync: "peer" });
  expect(unsynced.texts).toEqual(["unsynced", "unsynced"]);
  expect(peers.texts).toHaveLength(2);
});

test("an app collects a snapshot", async () => {
  const { texts } = await play(SNAPSHOT_APP, { id: "solo" }, { duration: "10s" });
  expect(texts).toEqual(['{"total":5}']);
});
