/** Feeds a site from an outside broker, for as long as the claim on its prefix holds. */
import { isIPv6 } from "node:net";
import type { Logger } from "pino";
import { LEASE_MS_MAX, MEMBER_TOPIC } from "../../firmware/core/group/wire.js";
import { VERIFY_TOPIC } from "../../firmware/core/verify-wire.js";
import {
  APP_TOPIC,
  ASK_ROW_TOPIC,
  EVENT_TOPIC,
  GRANTS_TOPIC,
  LEAVE_TOPIC,
  REQUEST_TOPIC,
} from "../../firmware/core/wire.js";
import type { Broker, BrokerCounts } from "../broker/broker.js";
import { answerKnocks } from "../broker/knocks.js";
import { DEFAULT_LIMITS } from "../services/broker-rules/limits.js";
import { isBoardId } from "../services/messages.js";
import type { Publish } from "../network/publish.js";
import type { Site } from "../site/site.js";
import { BoardRates } from "./board-rates.js";
import { RENEWALS_PER_LEASE } from "./claim.js";
import { type EarlyRequest, EarlyRequests } from "./early-requests.js";
import { formatGrants } from "./grants.js";
import type { OutsideLink } from "./link.js";
import { Presence } from "./presence.js";

export interface OutsideService extends Omit<Broker, "counts"> {
  /** Connections are the broker's to count. */
  counts: Pick<BrokerCounts, "excesses">;
}

export interface ServeOptions {
  prefix: string;
  dataDir: string;
  site: Site;
  /** The gateway's first era. */
  era: number;
  /** Where knocks are answered. Undefined means every interface. */
  host: string | undefined;
  log: Logger;
}

const AWAITING_LEASES = "Groups wait until every lease from the previous gateway has ended";

export async function serveOutside(
  link: OutsideLink,
  { prefix, dataDir, site, era, host, log }: ServeOptions,
): Promise<OutsideService> {
  const { claim } = link;
  const isServing = (): boolean => claim.covers(site.stamp()?.era);
  const publish: Publish = (topic, payload) => {
    if (isServing()) link.publish(topic, payload);
  };
  const rates = new BoardRates(log);
  const presence = new Presence(era, {
    record: (id, exchange) => site.recordExchange(id, exchange),
    leave: (id, payload) => site.takeLeave(id, payload),
  });

  const early = new EarlyRequests();
  /** The request may begin an era, which the claim does not cover yet. */
  const answer = ({ id, text, received }: EarlyRequest): void =>
    site.takeRequest(id, text, received, publish, (exchange) =>
      presence.takeExchange(id, exchange),
    );

  link.onMessage = (topic, payload) => {
    // Later than the message reached the broker, which only widens the board's bound.
    const received = site.stamp();
    if (received === undefined) return;
    const idStart = topic.lastIndexOf("/") + 1;
    const id = topic.slice(idStart);
    if (!isBoardId(id) || payload.length > DEFAULT_LIMITS.packetBytesMax) return;
    const kind = topic.slice(prefix.length, idStart);
    if (kind === REQUEST_TOPIC || kind === LEAVE_TOPIC) early.forget(id);
    if (kind === REQUEST_TOPIC && rates.admits(id, "request")) {
      const request = { id, text: payload.toString(), received };
      return claim.covers(received.era) ? answer(request) : early.keep(request);
    }
    if (!claim.covers(received.era)) return;
    switch (kind) {
      case LEAVE_TOPIC:
        return presence.takeLeave(id, payload.toString());
      case EVENT_TOPIC:
        if (rates.admits(id, "event")) site.eventInbox.take(id, payload);
        return;
      case VERIFY_TOPIC:
        return site.verifyReports.take(id, payload);
      case APP_TOPIC:
        return site.takeFromApp(id, payload);
      case ASK_ROW_TOPIC:
        return site.fleet.repeatRow(id);
      case MEMBER_TOPIC:
        if (!claim.awaitsLeases) site.groups.take(id, payload.toString());
    }
  };

  const leasesEndedMs = site.monotonicMs() + LEASE_MS_MAX;
  function renew(): void {
    const now = site.stamp();
    // Silence would be blamed on the broker.
    if (now === undefined) return claim.ask();
    if (claim.awaitsLeases && now.monotonicMs > leasesEndedMs) {
      claim.awaitsLeases = false;
      log.info("Groups are served again");
    }
    claim.renew(now.era);
    presence.sweep(now.monotonicMs);
    if (!isServing()) return;
    early.empty(now).forEach(answer);
    publishGrants();
  }

  /** The file is read each time, since `credentials` may replace it while the gateway runs. */
  function publishGrants(): void {
    try {
      link.retain(prefix + GRANTS_TOPIC, formatGrants(dataDir, prefix));
    } catch {
      // `flash` and `update` name a damaged file. It must not stop the time.
    }
  }

  renew();
  // It runs during the start too, since the first claim may come back after its lease.
  const timer = setInterval(renew, link.leaseMs / RENEWALS_PER_LEASE);
  await link.start(isServing).catch((error: unknown) => {
    clearInterval(timer);
    throw error;
  });
  if (claim.awaitsLeases) log.warn({ waitMs: LEASE_MS_MAX }, AWAITING_LEASES);
  // A knock asks only whether the broker's machine is there, so this one can answer for it.
  const port = Number(new URL(link.node.url).port);
  const place = { address: host, family: isIPv6(host ?? "") ? "IPv6" : "IPv4", port };
  const knocks = link.node.isOnThisMachine ? await answerKnocks(place, log) : undefined;
  return {
    port,
    listenerPorts: {},
    counts: { excesses: rates.excesses },
    publish,
    retain(topic, payload) {
      if (isServing()) link.retain(topic, payload);
    },
    problems: () => [
      ...(isServing() ? [] : ["No time is served: the broker is not answering"]),
      ...link.problems,
      ...(claim.awaitsLeases ? [AWAITING_LEASES] : []),
    ],
    async close() {
      clearInterval(timer);
      knocks?.close();
      // Another folder would lack this one's groups, so with any the prefix stays reserved.
      if (site.groups.witness?.groups.size === 0) claim.release();
      await link.close();
    },
  };
}
