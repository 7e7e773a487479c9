import { type Logger, pino } from "pino";
import { startBroker } from "./broker/broker.js";
import type { BrokerLimits } from "./broker/limits.js";
import { Logins } from "./credentials.js";
import type { GatewayStatus, TruthSample } from "./feed-types.js";
import { GroupService } from "./groups/group-service.js";
import { GroupViews } from "./groups/group-views.js";
import { HostClock } from "./host-clock.js";
import { watchHostSynchronisation } from "./host-synchronisation.js";
import { Feed } from "./http/feed.js";
import { createMetrics } from "./http/metrics.js";
import { startHttp, tokenFor } from "./http/server.js";
import { Site } from "./site.js";

export interface GatewayOptions {
  dataDir: string;
  prefix: string;
  /** Where MQTT listens. Undefined means every interface. */
  host?: string;
  /** For both ports, 0 picks a free one. One in use rejects with the `code` EADDRINUSE. */
  port: number;
  /** Beyond loopback, every HTTP request needs the token. */
  httpHost: string;
  httpPort: number;
  /** The folder of the dashboard's files. */
  webRoot: string;
  /** Silent without it. */
  log?: Logger;
  limits?: Partial<BrokerLimits>;
}

export interface Gateway {
  readonly mqttPort: number;
  readonly httpPort: number;
  /** Holds the token, if one is needed. */
  readonly dashboardUrl: string;
  readonly era: number;
  /** The gateway's time. */
  nowMs(): number;
  /** Shows the true error of an emulated board on the dashboard. */
  recordTruth(sample: TruthSample): void;
  close(): Promise<void>;
}

const TICK_MS = 250;

export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const { dataDir, prefix, webRoot, limits, log = pino({ enabled: false }) } = options;
  const logins = new Logins(dataDir);
  const clock = new HostClock(dataDir, log);
  const hostSynchronisation = watchHostSynchronisation(log);
  const status = (): GatewayStatus => ({
    nowMs: clock.nowMs(),
    era: clock.era,
    prefix,
    hostSynchronised: hostSynchronisation.synchronised,
    eventCount: site.events.end,
    groupLog: groups.state,
  });
  const groups = new GroupService({ dataDir, prefix, era: () => clock.stamp()?.era, log });
  const groupViews = new GroupViews();
  const site = new Site(prefix, clock, groups, log, (sample) => feed.addSample(sample));
  const feed: Feed = new Feed(
    status,
    () => site.fleet.rows(),
    () => groupViews.all(),
  );

  const stops: (() => void | Promise<void>)[] = [
    () => hostSynchronisation.stop(),
    () => groups.close(),
  ];
  async function stopAll(): Promise<void> {
    for (const stop of stops.reverse()) await stop();
  }
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= stopAll());

  try {
    await groups.open();
    const { host, port, httpHost, httpPort } = options;
    const broker = await startBroker({ host, port, prefix, logins, site, log, limits });
    stops.push(broker.close);
    stops.push(groups.serve(broker.publish));

    const token = tokenFor(httpHost, dataDir);
    const metrics = createMetrics(status, site, broker.counts, groups);
    const sources = { status, fleet: site.fleet, events: site.events, groupViews, feed, metrics };
    const http = await startHttp({ host: httpHost, port: httpPort, token, webRoot, log }, sources);
    stops.push(http.close);

    // Rows go out in batches, so that no time reply waits for their readers.
    const timer = setInterval(() => {
      const changes = site.tick();
      site.publishRows(changes.rows, broker.publish);
      const views = groupViews.refresh(groups.witness?.groups);
      site.publishGroups(views, broker.publish);
      feed.flush({ ...changes, groups: views });
    }, TICK_MS);
    stops.push(() => clearInterval(timer));

    return {
      mqttPort: broker.port,
      httpPort: http.port,
      dashboardUrl: http.url,
      get era() {
        return clock.era;
      },
      nowMs: () => clock.nowMs(),
      recordTruth: (sample) => feed.addTruth(sample),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
