import type { Socket as DatagramSocket } from "node:dgram";
import { createServer } from "node:net";
import { join } from "node:path";
import type { Logger } from "pino";
import type { Copier } from "../backup/live-copies.js";
import { BROKER_NAME } from "../data-folder/names.js";
import { STATUS_TOPIC } from "../../firmware/core/wire.js";
import { Acceptor } from "../aedes/acceptor.js";
import type { Logins } from "../data-folder/credentials.js";
import { listen } from "../network/listen.js";
import type { Publish } from "../network/publish.js";
import type { Site } from "../site/site.js";
import type { FileState } from "../sqlite/file-state.js";
import { Connection, type ConnectionContext } from "./connection.js";
import { Journal } from "../delivery/journal.js";
import { Router } from "../delivery/router.js";
import { logIn, takePacket, takeWill } from "./hooks.js";
import { answerKnocks } from "./knocks.js";
import { type BrokerLimits, DEFAULT_LIMITS } from "../services/broker-rules/limits.js";
import { type ListenerOptions, Listeners } from "./listeners.js";
import type { ClientSocket } from "./read-ahead.js";
import { type RefusalCounts, Refusals } from "./refusals.js";
import { Roster } from "./roster.js";
import { RowOutbox } from "./row-outbox.js";
import { TopicRules } from "../services/broker-rules/topic-rules.js";

export interface BrokerOptions {
  host: string | undefined;
  port: number;
  prefix: string;
  dataDir: string;
  /** The gateway's first era. */
  era: number;
  /** Its file may be an old copy. */
  isRestored?: boolean;
  logins: Logins;
  site: Site;
  log: Logger;
  limits?: Partial<BrokerLimits>;
  listeners?: ListenerOptions;
}

export interface BrokerCounts extends RefusalCounts {
  readonly connections: number;
  readonly kept: {
    file: FileState;
    sessions: number;
    waitingMessages: number;
    heldMessages: number;
    retainedBytes: number;
  };
}

export interface Broker {
  port: number;
  listenerPorts: Listeners["ports"];
  counts: BrokerCounts;
  publish: Publish;
  /** Makes it the topic's retained message. The same again sends nothing. */
  retain: Publish;
  /** What it is not serving, in sentences. */
  problems(): string[];
  copyFile?: Copier;
  close(): Promise<void>;
}

export async function startBroker(options: BrokerOptions): Promise<Broker> {
  const { logins, site, era, log } = options;
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const roster = new Roster(logins, limits, log);
  const counts: BrokerCounts = {
    get connections() {
      return acceptor.clientCount;
    },
    get kept() {
      return {
        file: journal.state,
        sessions: router.sessions.keptCount,
        waitingMessages: router.waiting.count,
        heldMessages: router.waiting.heldCount,
        retainedBytes: router.retained.bytes,
      };
    },
    refusedLogins: 0,
    drops: {},
  };
  const refusals = new Refusals(counts, log);
  const rules = new TopicRules(options.prefix);
  const journal = new Journal(join(options.dataDir, BROKER_NAME), log);
  const router = new Router({ journal, limits, refusals, rules, logins, era });

  const watcher = logins.watch((name) => {
    roster.recheck(name);
    router.sessions.recheck(name);
  });
  watcher.on("error", (err) => log.error({ err }, "Revoking will not drop live connections"));

  const hooks = { roster, rules, router, site, limits, refusals };
  const acceptor = await Acceptor.start<Connection>(limits, {
    logIn: (connection, login) => logIn(hooks, connection, login),
    takeWill: (connection, will) => takeWill(hooks, connection, will),
  });
  const context: ConnectionContext = {
    acceptor,
    limits,
    refusals,
    stamp: site.stamp,
    takePacket: (connection, packet) => takePacket(hooks, connection, packet),
  };
  /** TCP, TLS and WebSocket all come through here, and so share every limit. */
  function accept(socket: ClientSocket): Connection | undefined {
    if (acceptor.clientCount >= limits.connectionsMax) {
      refusals.drop({ login: undefined, address: socket.remoteAddress }, "too-many-connections");
      socket.destroy();
      return undefined;
    }
    const connection = new Connection(socket, context);
    roster.expect(connection);
    connection.stream.once("close", () => {
      roster.close(connection);
      for (const receipt of connection.receipts.unsettled()) router.waiting.withdraw(receipt);
      if (connection.session) router.sessions.close(connection, connection.session);
    });
    return connection;
  }
  // With Nagle's algorithm, a reply could wait 40 ms after it was stamped.
  const server = createServer({ noDelay: true }, accept);
  const listeners = new Listeners({ host: options.host, limits, log, refusals, accept });

  const publishNow: Publish = (topic, payload) =>
    void router.publish({ sender: "", topic, payload, qos: 0 }, false);
  const rows = new RowOutbox(publishNow);
  const rowTopic = options.prefix + STATUS_TOPIC;
  const publish: Publish = (topic, payload) =>
    topic.startsWith(rowTopic) ? rows.add(topic, payload) : publishNow(topic, payload);

  const ownRetained = new Map<string, string>();
  const retain: Publish = (topic, payload) => {
    if (ownRetained.get(topic) === payload) return;
    ownRetained.set(topic, payload);
    router.retained.keepInMemory({ sender: "", topic, payload, qos: 0 });
    publishNow(topic, payload);
  };

  let knocks: DatagramSocket | undefined;

  async function close(): Promise<void> {
    knocks?.close();
    knocks = undefined;
    rows.stop();
    watcher.close();
    const closed = Promise.all([new Promise((done) => server.close(done)), listeners.close()]);
    await acceptor.close();
    await closed;
    await router.close();
  }

  const problems = (): string[] =>
    journal.state === "ok"
      ? []
      : [`Messages cannot be kept: the broker's file is ${journal.state}`];

  try {
    await router.open();
    const waiting = router.waiting.count;
    if (options.isRestored && waiting > 0) {
      log.warn({ waiting }, "Restored messages will be delivered, perhaps for the second time");
    }
    const address = await listen(server, "MQTT", options.host, options.port);
    server.on("error", (err) => log.error({ err }, "Cannot accept an MQTT connection"));
    await listeners.open(options.listeners ?? {});
    knocks = await answerKnocks(address, log);
    return {
      port: address.port,
      listenerPorts: listeners.ports,
      counts,
      publish,
      retain,
      problems,
      copyFile: (path) => journal.copyTo(path),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
