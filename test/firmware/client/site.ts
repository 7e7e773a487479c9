import { onTestFinished } from "vitest";
import { type ClientSettings, type Clock, connect } from "../../../firmware/client/node.js";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import type { GatewayOptions } from "../../../gateway/gateway.js";
import { startRig } from "../../gateway/rig.js";

export const closed = (clock: Clock) => new Promise<void>((done) => clock.close({}, done));

export const next = (clock: Clock, event: "sync" | "connect" | "disconnect") =>
  new Promise<void>((done) => clock.on(event, done));

/** A real gateway, and clients for it. All are closed when the test ends. */
export async function startSite(overrides?: Partial<GatewayOptions>) {
  const rig = await startRig(overrides);
  const { gateway, dataDir } = rig;
  const settingsFor = (id: string) => ({
    id,
    broker: `mqtt://127.0.0.1:${gateway.mqttPort}`,
    dataDir,
    ...issueCredentials(dataDir, id),
  });
  function start(id: string, settings?: Partial<ClientSettings>) {
    const clock = connect({ ...settingsFor(id), ...settings });
    onTestFinished(() => closed(clock));
    return clock;
  }
  async function synced(id: string, settings?: Partial<ClientSettings>) {
    const clock = start(id, settings);
    await next(clock, "sync");
    return clock;
  }
  /** Whether the clock's bounds meet the gateway's time, read on both sides of them. */
  function isRight(clock: Clock) {
    const [fromMs, bounds, untilMs] = [gateway.nowMs(), clock.bounds()!, gateway.nowMs()];
    return bounds.earliest <= untilMs && bounds.latest >= fromMs && bounds.era === gateway.era;
  }
  return { ...rig, settingsFor, start, synced, isRight };
}
