/** Aedes's hooks. All are synchronous: an asynchronous one reorders messages. */
import type { Aedes, Client, PublishPacket } from "aedes";
import type { Site } from "../site/site.js";
import type { Connection, DropCause } from "./connection.js";
import type { BrokerLimits } from "./limits.js";
import type { Refusals } from "./refusals.js";
import type { RetainedStore } from "./retained-store.js";
import type { Sessions } from "./sessions.js";
import type { TopicRules } from "./topic-rules.js";

export interface HookContext {
  connections: WeakMap<Client, Connection>;
  sessions: Sessions;
  rules: TopicRules;
  retained: RetainedStore;
  site: Site;
  limits: BrokerLimits;
  refusals: Refusals;
}

/** CONNACK's "server unavailable", which tells a client that its password is not at fault. */
const BUSY = Object.assign(new Error("Server unavailable"), { returnCode: 3 });

export function installHooks(aedes: Aedes, context: HookContext): void {
  const { connections, sessions, rules, retained, limits, refusals } = context;
  const nameOf = (client: Client): string | undefined => connections.get(client)?.login?.username;

  aedes.preConnect = (client, packet, done) => {
    const connection = connections.get(client);
    if (connection !== undefined) connection.willTopic = packet.will?.topic;
    // Each login has client ids of its own, so that it cannot evict another login.
    if (packet.clientId !== "") packet.clientId = `${packet.username}/${packet.clientId}`;
    // A kept session would queue messages without limit for a client that never returns.
    packet.clean = true;
    done(null, true);
  };

  aedes.authenticate = (client, username = "", password, done) => {
    const connection = connections.get(client);
    if (connection === undefined) return done(null, false);
    const { willTopic, address } = connection;
    const willAllowed = willTopic === undefined || rules.mayLeaveWill(username, willTopic);
    const login = { username, password: String(password ?? "") };
    const cause = willAllowed ? sessions.open(connection, login) : "forbidden-will";
    if (cause === undefined) return done(null, true);
    refusals.login({ login: sessions.nameForLog(username), address }, cause);
    done(cause === "login-rate" || cause === "login-connections" ? BUSY : null, false);
  };

  aedes.authorizePublish = (client, packet, done) => {
    const connection = client === null ? undefined : connections.get(client);
    if (connection?.login === undefined) return done(new Error("not logged in"));
    const refusal = takePublish(context, connection, connection.login.username, packet);
    if (refusal === undefined) return done(null);
    connection.drop(refusal);
    done(new Error(refusal));
  };

  aedes.authorizeSubscribe = (client, subscription, done) => {
    const connection = connections.get(client);
    const { topic } = subscription;
    if (connection?.login === undefined) return done(null, null);
    // One packet can hold thousands of filters.
    connection.allowance?.packets.charge(1);
    if (!rules.maySubscribe(connection.login.username, topic)) return done(null, null);
    if (!hasRoomFor(client, topic, limits)) {
      refusals.excess(connection, "subscriptions");
      return done(null, null);
    }
    connection.allowance?.packets.charge(retained.searchCostPackets(topic));
    done(null, subscription);
  };

  aedes.authorizeForward = (client, packet) => {
    const name = nameOf(client);
    return name !== undefined && rules.mayRead(name, packet.topic) ? packet : null;
  };
}

function hasRoomFor(client: Client, filter: string, limits: BrokerLimits): boolean {
  const { subscriptions } = client as unknown as { subscriptions: Record<string, unknown> };
  if (filter.length > limits.filterLengthMax) return false;
  return filter in subscriptions || Object.keys(subscriptions).length < limits.subscriptionsMax;
}

/** Takes a publish or a will. Returns the cause if it is refused. */
function takePublish(
  { rules, retained, site, refusals }: HookContext,
  connection: Connection,
  name: string,
  packet: PublishPacket,
): DropCause | undefined {
  const { retain } = packet;
  packet.retain = false;
  switch (rules.classify(name, packet.topic)) {
    case "request":
      if (!connection.allowance?.requests.take()) {
        refusals.excess(connection, "request-rate");
      } else if (connection.received !== undefined) {
        site.takeRequest(name, packet.payload.toString(), connection.received, connection.send);
      }
      return undefined;
    case "leave":
      // The will of a replaced connection says nothing of the board, which has just reconnected.
      if (!connection.replaced) site.takeLeave(name, packet.payload.toString());
      return undefined;
    case "event":
      if (connection.allowance?.events.take()) site.eventInbox.take(name, packet.payload);
      else refusals.excess(connection, "event-rate");
      return undefined;
    case "member":
      site.groups.take(name, packet.payload.toString());
      return undefined;
    case "verify":
      site.verifyReports.take(name, packet.payload);
      return undefined;
    case "app":
      if (connection.revoked) return "revoked";
      return !retain || retained.keep(name, { ...packet, retain }) ? undefined : "retained-full";
    case "forbidden":
      return "forbidden-topic";
  }
}
