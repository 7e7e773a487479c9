import { type Logger, pino } from "pino";
import { DESK_TOPIC, ERAS_TOPIC } from "../firmware/core/wire.js";
import { LiveCopies } from "./backup/live-copies.js";
import { startBroker } from "./broker/broker.js";
import type { BrokerLimits } from "./services/broker-rules/limits.js";
import type { ListenerOptions } from "./broker/listeners.js";
import { Logins } from "./data-folder/credentials.js";
import { Inventory } from "./data-folder/inventory.js";
import { BROKER_NAME, GROUPS_NAME, HISTORY_NAME } from "./data-folder/names.js";
import type { GatewayStatus, TruthSample } from "./http/feed-types.js";
import { GroupService } from "./groups/group-service.js";
import { GroupViews } from "./groups/group-views.js";
import { BuildMaps } from "./data-folder/builds.js";
import { History } from "./history/history.js";
import { HostClock, readBootId } from "./host/clock.js";
import { readHostSynchronisation } from "./host/synchronisation.js";
import { UtcReporter } from "./host/utc.js";
import { tokenFor } from "./http/access.js";
import type { DemoControls } from "./http/demo-route.js";
import { Feed } from "./http/feed.js";
import { GroupRoutes } from "./http/groups.js";
import { createMetrics } from "./http/metrics.js";
import { startHttp } from "./http/server.js";
import { OutsideLink, type OutsideOptions } from "./outside/link.js";
import { serveOutside } from "./outside/serve.js";
import { repeatInSteps } from "./repeat-in-steps.js";
import { Consoles } from "./services/fleet/consoles.js";
import { formatEras, handoversOf } from "./services/handovers.js";
import { Site } from "./site/site.js";
import { startSntp } from "./sntp/server.js";

export interface GatewayOptions {
  dataDir: string;
  prefix: string;
  /** Where MQTT and SNTP listen. Undefined means every interface. */
  host?: string;
  /** For both ports, 0 picks a free one. One in use rejects with the `code` EADDRINUSE. */
  port: number;
  /** Beyond loopback, every HTTP request needs the token. */
  httpHost: string;
  httpPort: number;
  /** The folder of the dashboard's files. */
  webRoot: string;
  /** Gives the dashboard buttons that strike emulated boards. */
  demo?: DemoControls;
  /** The most history that a crash loses. The default is a minute. */
  historyWritePeriodMs?: number;
  /** Silent without it. */
  log?: Logger;
  limits?: Partial<BrokerLimits>;
  /** TLS and WebSocket, beside plain MQTT. */
  listeners?: ListenerOptions;
  /** Also serves the time over SNTP, on this UDP port. */
  sntpPort?: number;
  /** A broker to use in place of the embedded one, whose options are then ignored. */
  outside?: OutsideOptions;
}

export interface Gateway {
  readonly mqttPort: number;
  readonly listenerPorts: { tls?: number; webSocket?: number };
  /** The address of an outside broker that the start used. */
  readonly brokerUrl: string | undefined;
  readonly httpPort: number;
  readonly sntpPort: number | undefined;
  /** Resolves, with the cause, if another gateway takes the prefix. Close this one then. */
  readonly failed: Promise<Error>;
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
  const { outside, prefix, dataDir, log = pino({ enabled: false }) } = options;
  const inventory = new Inventory(dataDir, readBootId(), log);
  if (outside === undefined) return assemble(options, inventory);
  const link = new OutsideLink(outside, prefix, dataDir, log);
  try {
    await link.survey();
    return await assemble(options, inventory, link);
  } catch (error) {
    await link.close();
    throw error;
  }
}

async function assemble(
  options: GatewayOptions,
  inventory: Inventory,
  link?: OutsideLink,
): Promise<Gateway> {
  const { dataDir, prefix, webRoot, limits, log = pino({ enabled: false }) } = options;
  const logins = new Logins(dataDir, prefix);
  await inventory.save();
  const clock = new HostClock(dataDir, log, link?.claim.earlierEra);
  if (readHostSynchronisation().synchronised === false) {
    log.warn("The host's clock is not synchronised: boards agree, but may be far from UTC");
  }
  const utc = new UtcReporter(clock);
  const status = (): GatewayStatus => ({
    ...utc.read(),
    prefix,
    dateConfirmed: clock.isDateConfirmed,
    hostSynchronised: readHostSynchronisation().synchronised,
    eventCount: site.eventInbox.end,
    verifyCount: site.verifyReports.count,
    groupLog: groups.state,
    groupTroubles: groupViews.notices,
    history: history.state,
    lostFiles: inventory.lostNames,
    diagnoses: site.fleet.diagnoses.list(readHostSynchronisation().synchronised),
    skew: site.fleet.skew({ timeMs: clock.nowMs(), era: clock.era }),
    brokers: link?.addresses,
    demoFaults: options.demo?.list(),
  });
  const groups = new GroupService({
    dataDir,
    prefix,
    era: () => clock.stamp()?.era,
    monotonicMs: () => clock.monotonicMs(),
    past: (isEmpty) => inventory.pastOfGroups(isEmpty),
    onWritten: (hasGroups) => inventory.noteGroupsWritten(hasGroups),
    log,
  });
  const groupViews = new GroupViews({
    witness: () => groups.witness,
    monotonicMs: () => clock.monotonicMs(),
    isOnline: (id): boolean => site.fleet.row(id)?.online ?? true,
    log,
  });
  const site = new Site(prefix, clock, groups, log, (sample) => feed.addSample(sample));
  const builds = new BuildMaps(dataDir);
  site.fleet.apps.locate = (build, positions) => builds.locate(build, positions);
  const writePeriodMs = options.historyWritePeriodMs;
  const history = new History({
    dataDir,
    fleet: site.fleet,
    eventInbox: site.eventInbox,
    clock,
    log,
    writePeriodMs,
  });
  const feed: Feed = new Feed(
    status,
    () => site.fleet.rows(),
    () => groupViews.all(),
  );

  const stops: (() => void | Promise<void>)[] = [
    () => inventory.save(true),
    () => clock.close(),
    () => groups.close(),
    () => history.close(),
  ];
  async function stopAll(): Promise<void> {
    for (const stop of stops.reverse()) await stop();
  }
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= stopAll());

  try {
    // Side by side, since each waits for a thread to load. Neither is closed while it opens.
    const historyOpened = history.open();
    await groups.open().finally(() => historyOpened);
    if (groups.state === "in-use") inventory.standBy();
    const { host, port, listeners, httpHost, httpPort, sntpPort } = options;
    const served = { prefix, dataDir, site, era: clock.era, host, log };
    const isRestored = inventory.past === "restored";
    const broker = link
      ? await serveOutside(link, served)
      : await startBroker({ ...served, port, listeners, logins, limits, isRestored });
    stops.push(broker.close, () => site.beginStop());
    const copies = new LiveCopies(
      dataDir,
      {
        [GROUPS_NAME]: (path) => groups.copyTo(path),
        [BROKER_NAME]: broker.copyFile,
        [HISTORY_NAME]: (path) => history.copyTo(path),
      },
      log,
    );
    stops.push(() => copies.close());
    stops.push(groups.serve(broker.publish));
    const consoles = new Consoles({
      send: (id, payload) => broker.publish(prefix + DESK_TOPIC + id, payload),
      row: (id) => site.fleet.row(id),
      monotonicMs: () => clock.monotonicMs(),
      nowMs: () => clock.nowMs(),
    });
    site.consoles = consoles;
    const publishEras = (): void =>
      broker.retain(prefix + ERAS_TOPIC, formatEras(clock.recentEras));
    publishEras();
    const sntp =
      sntpPort === undefined
        ? undefined
        : await startSntp({ host, port: sntpPort, clock, utc, log });
    if (sntp !== undefined) stops.push(sntp.close);

    const token = tokenFor(httpHost, dataDir);
    const problems = (): string[] => [
      ...(clock.stamp() === undefined ? ["No time is served: a new era cannot be saved"] : []),
      ...broker.problems(),
      ...inventory.problems,
      ...(groups.state === "ok" ? [] : [`The group log is ${groups.state}`]),
      ...groupViews.problems(),
    ];
    const metrics = createMetrics(status, site, broker.counts, groups, problems);
    const sources = { status, fleet: site.fleet, groupViews, feed, metrics };
    const http = await startHttp(
      { host: httpHost, port: httpPort, token, webRoot, log },
      {
        ...sources,
        handovers: () => handoversOf(clock.recentEras),
        groupRoutes: new GroupRoutes(groups, groupViews, dataDir),
        consoles,
        isKnown: (id) => site.fleet.row(id) !== undefined || logins.has(id),
        problems,
        history,
        verifyReports: site.verifyReports,
        demo: options.demo,
      },
    );
    stops.push(http.close);
    await inventory.save();

    // Rows go out in batches, so that no time reply waits for their readers.
    stops.push(
      repeatInSteps(TICK_MS, function* () {
        const changes = site.tick();
        publishEras();
        history.tick(changes);
        inventory.tick();
        copies.tick();
        yield;
        site.publishRows(changes.rows, broker.publish);
        site.askForReports(broker.publish);
        for (const { app } of changes.rows) if (app !== null) builds.noteRunning(app);
        const { views, published } = groupViews.refresh();
        site.publishGroups(published, broker.publish);
        utc.publishIfDue(prefix, broker.publish);
        yield;
        feed.flush({ ...changes, groups: views });
      }),
    );

    return {
      mqttPort: broker.port,
      listenerPorts: broker.listenerPorts,
      brokerUrl: link?.node.url,
      httpPort: http.port,
      sntpPort: sntp?.port,
      failed: link?.failed ?? new Promise(() => {}),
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
