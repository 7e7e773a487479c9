/** What the broker does with each login, packet and will. */
import { generate, type IPublishPacket, type ISubscription, type Packet } from "mqtt-packet";
import type { Login, Publication, Verdict } from "../aedes/acceptor.js";
import type { Site } from "../site/site.js";
import type { Connection, DropCause } from "./connection.js";
import type { Qos, Receipt } from "../delivery/message.js";
import type { Router } from "../delivery/router.js";
import type { Session } from "../delivery/session.js";
import type { BrokerLimits } from "../services/broker-rules/limits.js";
import type { Refusals } from "./refusals.js";
import type { LoginRefusal, Roster } from "./roster.js";
import type { TopicRules } from "../services/broker-rules/topic-rules.js";
import { isFilter, isRoutable } from "../services/broker-rules/topics.js";

export interface HookContext {
  roster: Roster;
  rules: TopicRules;
  router: Router;
  site: Site;
  limits: BrokerLimits;
  refusals: Refusals;
}

const SUBSCRIPTION_REFUSED = 0x80;

export async function logIn(
  { roster, rules, router, limits, refusals }: HookContext,
  connection: Connection,
  { willTopic, keepsSession, ...login }: Login,
): Promise<Verdict> {
  const { username } = login;
  const { client, stream } = connection;
  const earlier = roster.find(username, client.id)?.stream;
  const willAllowed = willTopic === undefined || rules.mayLeaveWill(username, willTopic);
  const cause: LoginRefusal | undefined = willAllowed
    ? roster.open(connection, login)
    : "forbidden-will";
  if (cause !== undefined) {
    refusals.login({ login: roster.nameForLog(username), address: connection.address }, cause);
    return cause === "login-rate" || cause === "login-connections" ? "busy" : "refused";
  }
  stream.widen(limits.readAheadBytesMax);
  // Taking over would cut off what the client sent before it left.
  if (earlier?.isSocketOver && !earlier.destroyed) {
    await new Promise((resolve) => earlier.once("close", resolve));
  }
  if (stream.destroyed || connection.replaced) return "busy";
  const { session, isPresent } = router.sessions.open(
    connection,
    username,
    client.id,
    keepsSession,
  );
  connection.session = session;
  return isPresent ? "resumed" : "accepted";
}

export function takePacket(context: HookContext, connection: Connection, packet: Packet): void {
  const { session, outgoing } = connection;
  const { router } = context;
  const { messageId = 0 } = packet;
  // Another connection has just taken the session, and this one is about to be closed.
  if (session?.holder !== connection) return;
  switch (packet.cmd) {
    case "publish":
      return takePublish(context, connection, packet);
    case "puback":
      return router.waiting.acknowledge(session, messageId);
    case "pubrel":
      return connection.receipts.release(messageId);
    case "pingreq":
      return outgoing.send(generate({ cmd: "pingresp" }));
    case "subscribe":
      return subscribe(context, connection, session, messageId, packet.subscriptions);
    case "unsubscribe":
      for (const filter of packet.unsubscriptions) router.sessions.unsubscribe(session, filter);
      return outgoing.send(generate({ cmd: "unsuback", messageId, granted: [] }));
    default:
      return connection.drop("malformed");
  }
}

export function takeWill(context: HookContext, connection: Connection, will: Publication): void {
  const cause = dispatch(context, connection, will, undefined);
  if (cause === "retained-full") context.refusals.discard(connection, cause, 1);
}

function subscribe(
  { rules, router, limits, refusals }: HookContext,
  connection: Connection,
  session: Session,
  messageId: number,
  subscriptions: ISubscription[],
): void {
  if (subscriptions.length === 0 || !subscriptions.every(({ topic }) => isFilter(topic))) {
    return connection.drop("malformed");
  }
  const refusedTopic = rules.refusedTopicOf(session.login);
  const refuse = (filter: string): number => {
    if (connection.wantsNotices) connection.reply(refusedTopic, filter);
    return SUBSCRIPTION_REFUSED;
  };
  const taken = new Map<string, Qos>();
  const granted = subscriptions.map(({ topic: filter, qos: wantedQos }) => {
    // One packet can hold thousands of filters.
    connection.allowance?.packets.charge(1);
    if (!rules.maySubscribe(session.login, filter)) return refuse(filter);
    const hasRoom = session.filters.has(filter) || session.filters.size < limits.subscriptionsMax;
    if (!hasRoom || filter.length > limits.filterLengthMax) {
      refusals.excess(connection, "subscriptions");
      return refuse(filter);
    }
    connection.allowance?.packets.charge(router.retained.searchCostPackets(filter));
    const qos = wantedQos === 0 ? 0 : 1;
    router.sessions.subscribe(session, filter, qos);
    taken.set(filter, qos);
    return qos;
  });
  connection.outgoing.send(generate({ cmd: "suback", messageId, granted }));
  router.sendRetained(session, taken);
  connection.wantsNotices ||= taken.has(refusedTopic);
  if (connection.wantsNotices && subscriptions[0].qos > 0) connection.reply(refusedTopic, "");
}

function takePublish(context: HookContext, connection: Connection, packet: IPublishPacket): void {
  const { topic, qos, messageId = 0 } = packet;
  if (!isRoutable(topic)) return connection.drop("malformed");
  const receipt =
    qos === 0 || connection.isRefused ? undefined : connection.receipts.open(messageId, qos);
  if (qos !== 0 && receipt === undefined) return;
  const cause = dispatch(context, connection, packet, receipt);
  if (cause === undefined) return;
  if (qos === 0 || cause === "forbidden-topic") connection.drop(cause);
  else connection.refuse(cause);
}

/** Returns the cause if it is refused. Protocol messages go to the site. */
function dispatch(
  { rules, router, site, refusals }: HookContext,
  connection: Connection,
  { topic, payload, qos, retain }: Publication,
  receipt: Receipt | undefined,
): DropCause | undefined {
  const name = connection.login?.username;
  if (name === undefined) return "revoked";
  const publication = rules.classify(name, topic);
  switch (publication) {
    case "request":
      if (!connection.allowance?.requests.take()) {
        refusals.excess(connection, "request-rate");
      } else if (connection.received !== undefined) {
        site.takeRequest(name, payload.toString(), connection.received, connection.reply);
      }
      break;
    case "leave":
      // The will of a replaced connection says nothing of the board, which has just reconnected.
      if (!connection.replaced) site.takeLeave(name, payload.toString());
      break;
    case "event":
      if (connection.allowance?.events.take()) site.eventInbox.take(name, payload);
      else refusals.excess(connection, "event-rate");
      break;
    case "member":
      site.groups.take(name, payload.toString());
      break;
    case "verify":
      site.verifyReports.take(name, payload);
      break;
    case "ask-row":
      site.fleet.repeatRow(topic.slice(topic.lastIndexOf("/") + 1));
      break;
    case "to-operator":
    case "routed":
      if (connection.revoked) return "revoked";
      if (publication === "to-operator") site.takeFromApp(name, payload);
      return router.publish(
        { sender: name, topic, payload, qos: qos === 0 ? 0 : 1 },
        retain && publication === "routed",
        receipt,
      );
    case "forbidden":
      return "forbidden-topic";
  }
  receipt?.settle();
  return undefined;
}
