/** What the broker does with each login, publish and subscription. */
import type { MqttClient } from "../aedes/client.js";
import type { Hooks, Message } from "../aedes/router.js";
import type { Site } from "../site/site.js";
import type { Connection, DropCause } from "./connection.js";
import type { BrokerLimits } from "./limits.js";
import type { Refusals } from "./refusals.js";
import type { RetainedStore } from "./retained-store.js";
import type { Sessions } from "./sessions.js";
import type { TopicRules } from "./topic-rules.js";

export interface HookContext {
  sessions: Sessions;
  rules: TopicRules;
  retained: RetainedStore;
  site: Site;
  limits: BrokerLimits;
  refusals: Refusals;
}

export function createHooks(context: HookContext): Hooks<Connection> {
  const { sessions, rules, retained, limits, refusals } = context;
  return {
    logIn(connection, { willTopic, ...login }) {
      const { username } = login;
      const willAllowed = willTopic === undefined || rules.mayLeaveWill(username, willTopic);
      const cause = willAllowed ? sessions.open(connection, login) : "forbidden-will";
      if (cause === undefined) return "accepted";
      refusals.login({ login: sessions.nameForLog(username), address: connection.address }, cause);
      return cause === "login-rate" || cause === "login-connections" ? "busy" : "refused";
    },

    mayPublish(connection, message) {
      if (connection.login === undefined) return false;
      const refusal = takePublish(context, connection, connection.login.username, message);
      if (refusal !== undefined) connection.drop(refusal);
      return refusal === undefined;
    },

    maySubscribe(connection, filter) {
      if (connection.login === undefined) return false;
      // One packet can hold thousands of filters.
      connection.allowance?.packets.charge(1);
      if (!rules.maySubscribe(connection.login.username, filter)) return false;
      if (!hasRoomFor(connection.client, filter, limits)) {
        refusals.excess(connection, "subscriptions");
        return false;
      }
      connection.allowance?.packets.charge(retained.searchCostPackets(filter));
      return true;
    },

    mayReceive: ({ login }, topic) => login !== undefined && rules.mayRead(login.username, topic),
  };
}

function hasRoomFor(client: MqttClient, filter: string, limits: BrokerLimits): boolean {
  if (filter.length > limits.filterLengthMax) return false;
  return client.isSubscribedTo(filter) || client.subscriptionCount < limits.subscriptionsMax;
}

/** Takes a publish or a will. Returns the cause if it is refused. */
function takePublish(
  { rules, retained, site, refusals }: HookContext,
  connection: Connection,
  name: string,
  message: Message,
): DropCause | undefined {
  const { topic, payload, retain } = message;
  switch (rules.classify(name, topic)) {
    case "request":
      if (!connection.allowance?.requests.take()) {
        refusals.excess(connection, "request-rate");
      } else if (connection.received !== undefined) {
        site.takeRequest(name, payload.toString(), connection.received, connection.client.send);
      }
      return undefined;
    case "leave":
      // The will of a replaced connection says nothing of the board, which has just reconnected.
      if (!connection.replaced) site.takeLeave(name, payload.toString());
      return undefined;
    case "event":
      if (connection.allowance?.events.take()) site.eventInbox.take(name, payload);
      else refusals.excess(connection, "event-rate");
      return undefined;
    case "member":
      site.groups.take(name, payload.toString());
      return undefined;
    case "verify":
      site.verifyReports.take(name, payload);
      return undefined;
    case "app":
      if (connection.revoked) return "revoked";
      return !retain || retained.keep(name, message) ? undefined : "retained-full";
    case "forbidden":
      return "forbidden-topic";
  }
}
