/** A real gateway with Node members, and all the places where its operator looks. */
import { pino } from "pino";
import { expect } from "vitest";
import { attach, type GroupOptions, join } from "../../../firmware/client/node.js";
import type { GatewayOptions } from "../../../gateway/gateway.js";
import { runInProcess } from "../../cli/command.js";
import { startSite } from "../../firmware/client/site.js";
import { eventually } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";

export const add = (total: number, amount: number) => total + amount;

export async function startOperatorRig(overrides: Partial<GatewayOptions> = {}) {
  withoutThreads();
  const logged: { level: number; kind?: string; msg: string }[] = [];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line)) });
  const site = await startSite({ log, ...overrides });
  const { gateway, dataDir } = site;

  function member(id: string, options: GroupOptions = { leaseMs: 2000, guardMs: 100 }) {
    const clock = site.start(id);
    return { clock, group: join(attach(clock), "line1", options) };
  }

  const groups = (...words: string[]) =>
    runInProcess(["groups", "--http", `${gateway.httpPort}`, "--data", dataDir, ...words], dataDir);

  /** Waits until the page's feed, the metrics, the log and /healthz all tell of this trouble. */
  const expectTrouble = (kind: string, line: RegExp, isFault: boolean) =>
    eventually(async () => {
      const { groupTroubles } = await site.json("/api/status");
      const lines = expect.arrayContaining([expect.stringMatching(line)]);
      expect(groupTroubles).toContainEqual(expect.objectContaining({ kind, isFault, lines }));
      expect(await site.metrics()).toMatch(new RegExp(`group_troubles{kind="${kind}"} [1-9]`));
      expect(logged).toContainEqual(expect.objectContaining({ kind, level: isFault ? 50 : 40 }));
      const health = await site.get("/healthz");
      expect(health.status).toBe(isFault ? 503 : 200);
      expect(line.test(await health.text())).toBe(isFault);
    });

  const expectEnded = (kind: string) =>
    eventually(async () => {
      expect((await site.json("/api/status")).groupTroubles).toEqual([]);
      expect(await site.metrics()).toContain(`group_troubles{kind="${kind}"} 0`);
      expect(logged.findLast((line) => line.kind === kind)?.msg).toMatch(/^Ended: /);
      expect((await site.get("/healthz")).status).toBe(200);
    });

  return { ...site, logged, member, groups, expectTrouble, expectEnded };
}
