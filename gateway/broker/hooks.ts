/** Aedes's hooks. All are synchronous: an asynchronous one reorders messages. */
import type { Aedes, Client, PublishPacket } from "aedes";
import type { Logger } from "pino";
import { isBoardId } from "../services/messages.js";
import type { Site } from "../site.js";
import type { Connection, DropCause } from "./connection.js";
import type { RetainedStore } from "./retained-store.js";
import type { Sessions } from "./sessions.js";
import type { TopicRules } from "./topic-rules.js";

export interface HookContext {
  connections: WeakMap<Client, Connection>;
  sessions: Sessions;
  rules: TopicRules;
  retained: RetainedStore;
  site: Site;
  log: Logger;
  onRefusedLogin(): void;
}

export function installHooks(aedes: Aedes, context: HookContext): void {
  const { connections, sessions, rules, log } = context;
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
    if (willAllowed && sessions.open(connection, { username, password: String(password ?? "") })) {
      return done(null, true);
    }
    context.onRefusedLogin();
    const cause = willAllowed ? "wrong-credentials" : "forbidden-will";
    log.warn({ login: isBoardId(username) ? username : null, address, cause }, "Refused a login");
    done(null, false);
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
    const name = nameOf(client);
    const granted = name !== undefined && rules.maySubscribe(name, subscription.topic);
    done(null, granted ? subscription : null);
  };

  aedes.authorizeForward = (client, packet) => {
    const name = nameOf(client);
    return name !== undefined && rules.mayRead(name, packet.topic) ? packet : null;
  };
}

/** Takes a publish or a will. Returns the cause if it is refused. */
function takePublish(
  { rules, retained, site }: HookContext,
  connection: Connection,
  name: string,
  packet: PublishPacket,
): DropCause | undefined {
  const { retain } = packet;
  packet.retain = false;
  switch (rules.classify(name, packet.topic)) {
    case "request":
      if (connection.received !== undefined) {
        site.takeRequest(name, packet.payload.toString(), connection.received, connection.send);
      }
      return undefined;
    case "leave":
      // The will of a replaced connection says nothing of the board, which has just reconnected.
      if (!connection.replaced) site.takeLeave(name, packet.payload.toString());
      return undefined;
    case "event":
      site.eventInbox.take(name, packet.payload);
      return undefined;
    case "member":
      site.groups.take(name, packet.payload.toString());
      return undefined;
    case "app":
      if (connection.revoked) return "revoked";
      return !retain || retained.keep({ ...packet, retain }) ? undefined : "retained-full";
    case "forbidden":
      return "forbidden-topic";
  }
}
