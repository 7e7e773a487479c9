import { Counter, Gauge, Registry } from "prom-client";
import type { BrokerCounts } from "../broker/broker.js";
import type { GatewayStatus } from "./feed-types.js";
import type { GroupService } from "../groups/group-service.js";
import type { Condition, NodeRow } from "../services/fleet/node-row.js";
import { TROUBLE_KINDS } from "../services/witness/trouble.js";
import type { Site } from "../site/site.js";
import { isWell } from "./health.js";

/** A label's value and a figure. A null figure is unknown, and is left out. */
type Series = [label: string, value: number | null];

/** A scrape holds up time replies, and each series costs Prometheus memory. */
export const METERED_BOARDS_MAX = 250;

const NO_BOARDS: Record<Condition, number> = {
  unsynced: 0,
  synced: 0,
  holdover: 0,
  fault: 0,
  "id clash": 0,
  offline: 0,
  asleep: 0,
  overdue: 0,
};

/** Every figure is read when Prometheus asks, so serving time pays nothing for them. */
export function createMetrics(
  status: () => GatewayStatus,
  { time, fleet, eventInbox }: Pick<Site, "time" | "fleet" | "eventInbox">,
  broker: Partial<BrokerCounts>,
  groups: Pick<GroupService, "witness">,
  problems: () => string[],
): Registry {
  const registry = new Registry();

  /** As in Prometheus's own naming, `_total` marks a counter. */
  function labelled(name: string, help: string, label: string | null, read: () => Series[]): void {
    const config = {
      name: `driftlock_${name}`,
      help,
      labelNames: label === null ? [] : [label],
      registers: [registry],
      collect(): void {
        metric.reset();
        // A reset leaves a metric without labels at 0, which would not mean "unknown".
        metric.remove({});
        for (const [key, value] of read()) {
          if (value !== null) metric.inc(label === null ? {} : { [label]: key }, value);
        }
      },
    };
    const metric = name.endsWith("_total") ? new Counter(config) : new Gauge(config);
  }

  function single(name: string, help: string, read: () => number | null): void {
    labelled(name, help, null, () => [["", read()]]);
  }

  function perBoard(name: string, help: string, read: (row: NodeRow) => number | null): void {
    labelled(`node_${name}`, help, "id", () =>
      meteredRows(fleet.rows()).map((row) => [row.id, read(row)]),
    );
  }

  single("healthy", "1 while /healthz lists no problem", () => Number(problems().length === 0));
  single("resident_memory_bytes", "The gateway's memory", () => process.memoryUsage.rss());
  single("history_ok", "1 while the history can be written", () =>
    Number(status().history === "ok"),
  );
  single("era", "The gateway's era", () => status().era);
  single("host_synchronised", "1 if the host's clock follows a time server", () => {
    const { hostSynchronised } = status();
    return hostSynchronised === null ? null : Number(hostSynchronised);
  });
  single("connections", "Open MQTT connections", () => broker.connections ?? null);
  single("refused_logins_total", "Refused MQTT logins", () => broker.refusedLogins ?? null);
  labelled("dropped_connections_total", "Connections that the gateway ended", "cause", () =>
    Object.entries(broker.drops ?? {}),
  );
  labelled("limited_total", "Times that a connected client was past a limit", "cause", () =>
    Object.entries(broker.excesses ?? {}),
  );
  single("broker_file_ok", "1 while the broker can keep messages on disk", () =>
    broker.kept ? Number(broker.kept.file === "ok") : null,
  );
  single("kept_sessions", "Kept MQTT sessions", () => broker.kept?.sessions ?? null);
  single(
    "waiting_messages",
    "QoS 1 deliveries that kept sessions have not acknowledged",
    () => broker.kept?.waitingMessages ?? null,
  );
  single(
    "held_messages",
    "Messages not acknowledged, for want of room to keep them",
    () => broker.kept?.heldMessages ?? null,
  );
  single(
    "retained_bytes",
    "What retained messages count for",
    () => broker.kept?.retainedBytes ?? null,
  );
  labelled("discarded_messages_total", "Messages that a session will never get", "cause", () =>
    Object.entries(broker.discards ?? {}),
  );
  labelled("ended_sessions_total", "Kept sessions that were ended", "cause", () =>
    Object.entries(broker.endedSessions ?? {}),
  );
  labelled("requests_total", "Time requests", "outcome", () => [
    ["answered", time.counts.answered],
    ["malformed", time.counts.malformed],
    ["across-eras", time.counts.acrossEras],
  ]);
  labelled("ignored_messages_total", "Messages that changed no row", "cause", () => [
    ["stale", fleet.counts.stale],
    ["malformed-leave", fleet.counts.malformedLeaves],
    ["fleet-full", fleet.counts.untracked],
    ["malformed-member", groups.witness?.counts.malformed ?? 0],
  ]);
  single("groups", "Groups in the log", () => groups.witness?.groups.size ?? null);
  single("group_log_ok", "1 while the group log can be written", () =>
    Number(status().groupLog === "ok"),
  );
  labelled("group_troubles", "Troubles of groups and replicas", "kind", () => {
    const counts = new Map<string, number>(status().groupTroubles.map((t) => [t.kind, t.count]));
    return Object.keys(TROUBLE_KINDS).map((kind) => [kind, counts.get(kind) ?? 0]);
  });
  labelled("events_total", "Reports of stamped events", "outcome", () =>
    Object.entries(eventInbox.counts),
  );
  single("evicted_events_total", "Events dropped for newer ones", () => eventInbox.evicted);
  single("audit_failures_total", "Bounds proved wrong", () => fleet.counts.auditFailures);
  labelled("nodes", "Boards in each state", "state", () => {
    const counts = { ...NO_BOARDS };
    for (const { condition } of fleet.rows()) counts[condition] += 1;
    return Object.entries(counts);
  });
  single("worst_bound_seconds", "The furthest that any board with a bound can be off", () => {
    const boundsMs = fleet.rows().flatMap((row) => row.errorBoundMs ?? []);
    return boundsMs.length === 0 ? null : seconds(Math.max(...boundsMs));
  });
  single(
    "unbounded_nodes",
    "Online boards that the worst bound may not cover",
    () => fleet.rows().filter((row) => row.online && presentErrorBoundMs(row) === null).length,
  );
  single("unmetered_nodes", "Boards left out of driftlock_node_*", () =>
    Math.max(0, fleet.rows().length - METERED_BOARDS_MAX),
  );

  perBoard("online", "1 if the board is online", (row) => Number(row.online));
  perBoard("clash", "1 if two boards share the id", (row) => Number(row.clash));
  perBoard("error_bound_seconds", "The furthest that now() can be off", (row) =>
    seconds(presentErrorBoundMs(row)),
  );
  perBoard("bound_seconds", "Half the width of the bounds, which the error may exceed", (row) =>
    seconds(row.boundMs),
  );
  perBoard("error_seconds", "Measured error of now()", (row) => seconds(row.errorMs));
  perBoard("rtt_seconds", "The last round trip", (row) => seconds(row.rttMs));
  perBoard("drift_ppm", "Estimated rate error; positive is fast", (row) => row.driftPpm);
  perBoard("audit_failures_total", "Bounds proved wrong", (row) => row.auditFailures);
  perBoard("app_errors_total", "Uncaught errors of the running build", (row) => row.appErrors);
  perBoard("throwing", "1 while the app is throwing", (row) =>
    Number(row.diagnoses.includes("throwing")),
  );
  return registry;
}

/** Boards in trouble, then those heard first, so that the choice changes little between scrapes. */
function meteredRows(rows: NodeRow[]): NodeRow[] {
  const inTrouble: NodeRow[] = [];
  const others: NodeRow[] = [];
  for (const row of rows) {
    const list = isWell(row) ? others : inTrouble;
    if (list.length < METERED_BOARDS_MAX) list.push(row);
  }
  return [...inTrouble, ...others].slice(0, METERED_BOARDS_MAX);
}

/** A gauge has no room to say "at its last request". */
function presentErrorBoundMs(row: NodeRow): number | null {
  return row.errorBoundUntilMs === null ? null : row.errorBoundMs;
}

function seconds(ms: number | null): number | null {
  return ms === null ? null : ms / 1000;
}
