import { Counter, Gauge, Registry } from "prom-client";
import type { BrokerCounts } from "../broker/broker.js";
import type { GatewayStatus } from "../feed-types.js";
import type { GroupService } from "../groups/group-service.js";
import type { NodeRow } from "../services/node-row.js";
import type { Site } from "../site.js";

/** A label's value and a figure. A null figure is unknown, and is left out. */
type Series = [label: string, value: number | null];

const STATES = ["unsynced", "synced", "holdover", "fault", "offline"];

/** Every figure is read when Prometheus asks, so serving time pays nothing for them. */
export function createMetrics(
  status: () => GatewayStatus,
  { time, fleet, events }: Pick<Site, "time" | "fleet" | "events">,
  broker: BrokerCounts,
  groups: Pick<GroupService, "witness">,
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
    labelled(`node_${name}`, help, "id", () => fleet.rows().map((row) => [row.id, read(row)]));
  }

  single("era", "The gateway's era", () => status().era);
  single("host_synchronised", "1 if the host's clock follows a time server", () => {
    const { hostSynchronised } = status();
    return hostSynchronised === null ? null : Number(hostSynchronised);
  });
  single("connections", "Open MQTT connections", () => broker.connections);
  single("refused_logins_total", "Refused MQTT logins", () => broker.refusedLogins);
  labelled("dropped_connections_total", "Connections that the gateway ended", "cause", () =>
    Object.entries(broker.drops),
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
  labelled("events_total", "Reports of stamped events", "outcome", () =>
    Object.entries(events.counts),
  );
  single("evicted_events_total", "Events dropped for newer ones", () => events.oldest);
  single("audit_failures_total", "Bounds proved wrong", () => fleet.counts.auditFailures);
  labelled("nodes", "Boards in each state", "state", () => {
    const states = fleet.rows().map((row) => (row.online ? row.status : "offline"));
    return STATES.map((state) => [state, states.filter((other) => other === state).length]);
  });

  perBoard("online", "1 if the board is online", (row) => Number(row.online));
  perBoard("clash", "1 if two boards share the id", (row) => Number(row.clash));
  perBoard("bound_seconds", "Half the width of the bounds", (row) => seconds(row.boundMs));
  perBoard("error_seconds", "Measured error of now()", (row) => seconds(row.errorMs));
  perBoard("rtt_seconds", "The last round trip", (row) => seconds(row.rttMs));
  perBoard("drift_ppm", "Estimated rate error; positive is fast", (row) => row.driftPpm);
  perBoard("audit_failures_total", "Bounds proved wrong", (row) => row.auditFailures);
  return registry;
}

function seconds(ms: number | null): number | null {
  return ms === null ? null : ms / 1000;
}
