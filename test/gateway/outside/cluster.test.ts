import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { connect as connectSocket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { attach, connect, join as joinGroup } from "../../../firmware/client/node.js";
import { runInProcess } from "../../cli/command.js";
import { closed } from "../../firmware/client/site.js";
import { scratchFolder } from "../../support/scratch.js";
import { startEmulatedBoard } from "../../toolchain/flash/emulated-board.js";
import { startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import { work } from "./cluster-member.js";
import {
  type Entry,
  longestGapMs,
  lostCommands,
  lostEntries,
  missedBounds,
  only,
  SERVICE_GAP_MS_MAX,
  sharedLocks,
  unservedSince,
} from "./cluster-record.js";
import { startForwarder } from "./forwarder.js";
import { BOARD_LOGIN, GATEWAY_LOGIN, HAS_NATS, type NatsNode, startCluster } from "./nats.js";

const INTERVAL_MS = 1000;
/** How long a load balancer takes to give up on a frozen node. */
const HEALTH_CHECK_MS = 6000;
/** From the broker's return to ours. */
const RECOVERY_MS_MAX = 10_000;
/** The emulated board runs on this host's clock, which a daemon may slew. */
const HOST_RATING = "--tolerance-ppm 1200 --stability-ppm 2400";
const BOARD_APP = `import { work } from "./member.js";
  const clock = require("driftlock").connect();
  const order = require("driftlock-order").attach(clock);
  work(clock, require("driftlock-group").join(order, "line"), { setInterval, setTimeout }, (kind, value) =>
    console.log("SAY" + JSON.stringify([kind, value])));`;

const until = (check: () => unknown) => vi.waitFor(check, { timeout: 120_000, interval: 500 });
const startingAt = (nodes: NatsNode[], first: number) =>
  nodes.map((_, at) => nodes[(first + at) % nodes.length].url);

type Say = (kind: Entry["kind"], value?: unknown) => void;

async function startBoard(id: string, prefix: string, broker: string, say: Say) {
  const folder = scratchFolder();
  copyFileSync(join(import.meta.dirname, "cluster-member.js"), join(folder, "member.js"));
  writeFileSync(join(folder, "app.js"), BOARD_APP);
  const line = `build app.js --board ESP32 --id ${id} --prefix ${prefix} --broker ${broker} --username boards --interval ${INTERVAL_MS}ms --out out.js ${HOST_RATING}`;
  const built = await runInProcess([...line.split(" "), "--data", folder], folder, {
    DRIFTLOCK_MQTT_PASSWORD: BOARD_LOGIN.password,
  });
  expect(built.code, built.stderr).toBe(0);
  const board = await startEmulatedBoard({ bluetooth: false });
  // At once, and not through the cable, so that the record has the true order.
  board.cable.print = (text: string) => {
    const said = /SAY(\[.*)/.exec(text);
    if (said) say(...(JSON.parse(said[1]) as Parameters<Say>));
  };
  const cable = connectSocket(Number(new URL(board.cable.device).port), "127.0.0.1").resume();
  onTestFinished(() => void cable.destroy());
  cable.write(readFileSync(join(folder, "out.js")));
}

function startClient(id: string, prefix: string, broker: string[], say: Say) {
  const settings = { id, prefix, broker, intervalMs: INTERVAL_MS, dataDir: scratchFolder() };
  const clock = connect({ ...settings, ...BOARD_LOGIN });
  const handles: NodeJS.Timeout[] = [];
  const timers = {
    setInterval: (fn: () => void, ms: number) => handles.push(setInterval(fn, ms)),
    setTimeout: (fn: () => void, ms: number) => handles.push(setTimeout(fn, ms)),
  };
  onTestFinished(() => {
    handles.forEach(clearTimeout);
    return closed(clock);
  });
  work(clock, joinGroup(attach(clock), "line"), timers, say);
}

/** The gateway starts on the node `first`, and a client on each of the others. */
async function startSite(prefix: string, nodes: NatsNode[], first: number, boardUrl: string) {
  const outside = { urls: startingAt(nodes, first), ...GATEWAY_LOGIN };
  const { gateway, json } = await startRig({ prefix, outside });
  const record: Entry[] = [];
  const sayAs =
    (id: string): Say =>
    (kind, value) => {
      const when = { trueMs: gateway.nowMs(), era: gateway.era };
      record.push({ id, kind, value: structuredClone(value), ...when } as Entry);
    };
  const ids = ["board", "one", "two"].map((name) => `${prefix}-${name}`);
  await startBoard(ids[0], prefix, boardUrl, sayAs(ids[0]));
  for (const at of [1, 2]) {
    startClient(ids[at], prefix, startingAt(nodes, first + at), sayAs(ids[at]));
  }
  const brokers = async (): Promise<{ url: string; state: string }[]> =>
    (await json("/api/status")).brokers;
  return {
    gateway,
    record,
    ids,
    brokers,
    urlInUse: async () => (await brokers()).find(({ state }) => state === "in use")?.url,
    async untilServed() {
      const sinceMs = gateway.nowMs();
      await until(() => expect(unservedSince(record, ids, sinceMs)).toEqual([]));
    },
  };
}

const isSkipped = !HAS_NATS && !process.env.CI;

test.skipIf(isSkipped)(
  `two sites outlive each node of a cluster${isSkipped ? " (skipped: nats-server is not installed)" : ""}`,
  async ({ annotate }) => {
    expect(HAS_NATS, "nats-server is installed").toBe(true);
    withoutThreads();
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const nodes = await startCluster();
    // The virtual address leads to a node that is still to be killed.
    let boardsNode = nodes[0];
    const address = await startForwarder(() => boardsNode.port);
    const sites = [
      await startSite("north", nodes, 0, address.url),
      await startSite("south", nodes, 1, address.url),
    ];
    const untilServed = () => Promise.all(sites.map((site) => site.untilServed()));
    await untilServed();
    const startsMs = sites.map(({ gateway }) => gateway.nowMs());

    const spared = new Set(nodes);
    while (spared.size > 0) {
      // The gateway's own, unless an election has sent it to one that has had its turn.
      const urlInUse = await sites[0].urlInUse();
      const node = [...spared].find(({ url }) => url === urlInUse) ?? [...spared][0];
      spared.delete(node);
      boardsNode = [...spared, ...nodes].find((other) => other !== node)!;
      await node.kill();
      await untilServed();
      node.start();
      await node.untilHealthy();
      for (const { brokers } of sites) {
        await until(async () =>
          expect((await brokers()).map(({ state }) => state).sort()).toEqual([
            "in use",
            "ready",
            "ready",
          ]),
        );
      }
    }

    // Only for the kills. Around a frozen node's waking, QoS 1 messages can be lost, as the manual says.
    for (const [at, { gateway, record }] of sites.entries()) {
      const untilMs = gateway.nowMs();
      await until(() => expect(lostCommands(record, startsMs[at], untilMs)).toEqual([]));
    }

    const frozenUrl = await sites[0].urlInUse();
    const frozen = nodes.find(({ url }) => url === frozenUrl)!;
    frozen.freeze();
    const served = untilServed();
    await sleep(HEALTH_CHECK_MS);
    boardsNode = nodes.find((node) => node !== frozen)!;
    address.cut(frozen.port);
    await served;
    const thawsMs = sites.map(({ gateway }) => gateway.nowMs());
    // It now passes on old claims, replies and commands, and publishes the wills of those who left.
    frozen.thaw();
    await untilServed();

    for (const [at, { gateway, record, ids, brokers }] of sites.entries()) {
      const [fromMs, untilMs] = [startsMs[at], gateway.nowMs()];
      expect(missedBounds(record)).toEqual([]);
      expect(sharedLocks(record)).toEqual([]);
      expect(lostEntries(record)).toEqual([]);
      const gapMs = longestGapMs(record, ids, fromMs, thawsMs[at]);
      await annotate(`The longest gap in service was ${(gapMs / 1000).toFixed(1)} s`);
      expect(gapMs).toBeLessThan(SERVICE_GAP_MS_MAX);
      // The waking can stall the broker's own QoS 1 for longer than that.
      const stallMs = longestGapMs(record, ids, thawsMs[at], untilMs, ["acknowledged", "received"]);
      expect(longestGapMs(record, ids, thawsMs[at], untilMs)).toBeLessThan(
        Math.max(SERVICE_GAP_MS_MAX, stallMs + RECOVERY_MS_MAX),
      );
      expect(JSON.stringify([await brokers(), warn.mock.calls])).not.toContain("secret");

      // Each check fails on this very record, once it is spoiled.
      for (const id of ids) {
        const without = (kind: string) =>
          record.filter((each) => each.id !== id || each.kind !== kind);
        const late = record.map((each) =>
          each.id === id ? { ...each, trueMs: each.trueMs + 5000 } : each,
        );
        const [holding] = only(record, "holding", id);
        const [entered] = only(record, "entered", id);
        expect(missedBounds(late)).not.toEqual([]);
        expect(sharedLocks([...record, holding])).toEqual([holding]);
        expect(lostCommands(without("received"), fromMs, untilMs)).not.toEqual([]);
        const unentered = { ...entered, value: { ...entered.value, turn: 0 } };
        expect(lostEntries([...record, unentered])).toEqual([unentered]);
        expect(longestGapMs(without("synced"), ids, fromMs, untilMs)).toBe(untilMs - fromMs);
      }
    }
  },
);
