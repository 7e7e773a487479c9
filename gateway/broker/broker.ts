import type { Socket as DatagramSocket } from "node:dgram";
import { createServer } from "node:net";
import type { Logger } from "pino";
import { STATUS_TOPIC } from "../../firmware/core/wire.js";
import { Router } from "../aedes/router.js";
import type { Logins } from "../data-folder/credentials.js";
import { listen } from "../network/listen.js";
import type { Publish } from "../network/publish.js";
import type { Site } from "../site/site.js";
import { type ClientStream, Connection, type ConnectionContext } from "./connection.js";
import { createHooks } from "./hooks.js";
import { answerKnocks } from "./knocks.js";
import { type BrokerLimits, DEFAULT_LIMITS } from "./limits.js";
import { type ListenerOptions, Listeners } from "./listeners.js";
import { type RefusalCounts, Refusals } from "./refusals.js";
import { RetainedStore } from "./retained-store.js";
import { RowOutbox } from "./row-outbox.js";
import { Sessions } from "./sessions.js";
import { TopicRules } from "./topic-rules.js";

export interface BrokerOptions {
  host: string | undefined;
  port: number;
  prefix: string;
  logins: Logins;
  site: Site;
  log: Logger;
  limits?: Partial<BrokerLimits>;
  listeners?: ListenerOptions;
}

export interface BrokerCounts extends RefusalCounts {
  readonly connections: number;
}

export interface Broker {
  port: number;
  listenerPorts: Listeners["ports"];
  counts: BrokerCounts;
  publish: Publish;
  /** Makes it the topic's retained message. The same again sends nothing. */
  retain: Publish;
  close(): Promise<void>;
}

export async function startBroker(options: BrokerOptions): Promise<Broker> {
  const { logins, site, log } = options;
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const sessions = new Sessions(logins, limits, log);
  const counts: BrokerCounts = {
    get connections() {
      return router.clientCount;
    },
    refusedLogins: 0,
    drops: {},
  };
  const refusals = new Refusals(counts, log);

  const watcher = logins.watch((name) => sessions.recheck(name));
  watcher.on("error", (err) => log.error({ err }, "Revoking will not drop live connections"));

  const router = await Router.start<Connection>(limits);
  const rules = new TopicRules(options.prefix);
  const retained = new RetainedStore(router.retain, limits);
  router.setHooks(createHooks({ sessions, rules, retained, site, limits, refusals }));

  const context: ConnectionContext = { router, limits, refusals, stamp: site.stamp };
  /** TCP, TLS and WebSocket all come through here, and so share every limit. */
  function accept(socket: ClientStream): Connection | undefined {
    if (router.clientCount >= limits.connectionsMax) {
      refusals.drop({ login: undefined, address: socket.remoteAddress }, "too-many-connections");
      socket.destroy();
      return undefined;
    }
    const connection = new Connection(socket, context);
    sessions.expect(connection);
    socket.once("close", () => sessions.close(connection));
    return connection;
  }
  // With Nagle's algorithm, a reply could wait 40 ms after it was stamped.
  const server = createServer({ noDelay: true }, accept);
  const listeners = new Listeners({ host: options.host, limits, log, refusals, accept });

  const publishNow: Publish = (topic, payload) =>
    router.publish(topic, payload, (err) => log.error({ err, topic }, "Cannot publish"));
  const rows = new RowOutbox(publishNow);
  const rowTopic = options.prefix + STATUS_TOPIC;
  const publish: Publish = (topic, payload) =>
    topic.startsWith(rowTopic) ? rows.add(topic, payload) : publishNow(topic, payload);

  const ownRetained = new Map<string, string>();
  const retain: Publish = (topic, payload) => {
    if (ownRetained.get(topic) === payload) return;
    ownRetained.set(topic, payload);
    router.retain(topic, payload);
    publishNow(topic, payload);
  };

  let knocks: DatagramSocket | undefined;

  async function close(): Promise<void> {
    knocks?.close();
    knocks = undefined;
    rows.stop();
    watcher.close();
    const closed = Promise.all([new Promise((done) => server.close(done)), listeners.close()]);
    await router.close();
    await closed;
  }

  try {
    const address = await listen(server, "MQTT", options.host, options.port);
    server.on("error", (err) => log.error({ err }, "Cannot accept an MQTT connection"));
    await listeners.open(options.listeners ?? {});
    knocks = await answerKnocks(address, log);
    return { port: address.port, listenerPorts: listeners.ports, counts, publish, retain, close };
  } catch (error) {
    await close();
    throw error;
  }
}
