/** The manual's whole job: a card dies under running members, and a backup goes on a new one. */
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { attach, connect } from "../../../firmware/client/node.js";
import { backUp } from "../../../gateway/backup/backup.js";
import { restore } from "../../../gateway/backup/restore.js";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { loadClockMemory, saveClockMemory } from "../../../gateway/data-folder/era-store.js";
import { acquire, memberOf, submit } from "../../firmware/client/members.js";
import { closed } from "../../firmware/client/site.js";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { eventually, scratchFolder } from "../../support/scratch.js";
import { spawnRig } from "../gateway-process.js";
import { startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";

const STALE_MS = 3_600_000;

interface Way {
  save(dataDir: string, place: string): unknown;
  putBack(dataDir: string, place: string): unknown;
}

const copy = (from: string, to: string) => cpSync(from, to, { recursive: true });

const WAYS: Record<string, Way> = {
  "the commands": { save: backUp, putBack: restore },
  "a copy": { save: copy, putBack: (dataDir, place) => copy(place, dataDir) },
  "only the secret and the logins": {
    save(dataDir, place) {
      for (const name of ["secret.json", "logins"]) copy(join(dataDir, name), join(place, name));
    },
    putBack: (dataDir, place) => copy(place, dataDir),
  },
};

async function loseCard(name: string, { save, putBack }: Way) {
  const root = scratchFolder();
  const [dataDir, place] = [join(root, "data"), join(root, "backup")];
  const site = { dataDir, port: await lastingPort() };
  const first = await startRig(site);
  const [a, b] = ["a", "b"].map((id) => {
    const broker = `mqtt://127.0.0.1:${site.port}`;
    const clock = connect({ id, broker, dataDir: root, ...issueCredentials(dataDir, id) });
    onTestFinished(() => closed(clock));
    return memberOf(clock, { leaseMs: 3000, guardMs: 100 });
  });
  const order = attach(a.clock);
  const stampAbove = (era: number) =>
    eventually(() => {
      expect(a.clock.bounds()?.era, name).toBeGreaterThan(era);
      return order.event();
    });
  await submit(a.counter, 1);
  const backedUp = await stampAbove(0);
  if (save === backUp) await save(dataDir, place);
  await first.gateway.close();
  if (save !== backUp) save(dataDir, place);

  const lost = await startRig(site);
  const unsaved = await stampAbove(backedUp.era);
  await submit(b.counter, 10);
  await submit(a.counter, 100);
  (await acquire(b.group, "pump")).release();
  const held = await acquire(a.group, "pump");
  await lost.gateway.close();

  rmSync(dataDir, { recursive: true });
  await putBack(dataDir, place);
  const memory = loadClockMemory(dataDir);
  if (memory) await saveClockMemory(dataDir, { ...memory, rawRun: "an earlier boot" });
  const restored = await spawnRig(site, STALE_MS);
  const granted = acquire(b.group, "pump").then(({ token }) => ({ token, isShared: held.held() }));
  const since = await stampAbove(unsaved.era);
  for (const earlier of [backedUp, unsaved]) {
    expect(order.compareTime(earlier, since), name).not.toBe("after");
  }
  const { token, isShared } = await granted;
  expect([token > held.token, isShared], name).toEqual([true, false]);
  expect(await submit(b.counter, 1000), name).toBe(1111);
  await eventually(() => expect(a.counter.state, name).toBe(1111));
  expect(await restored.json("/healthz"), name).toEqual({ ok: true, problems: [] });
}

// Side by side, since each spends most of its time waiting out leases.
test("on a stale date, eras and tokens rise, no command is lost, and members carry on", async () => {
  withoutThreads();
  await Promise.all(Object.entries(WAYS).map(([name, way]) => loseCard(name, way)));
});
