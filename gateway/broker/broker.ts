import { createServer } from "node:net";
import { Aedes, type Client } from "aedes";
import type { Logger } from "pino";
import type { Logins } from "../credentials.js";
import { listen } from "../listen.js";
import type { Publish, Site } from "../site.js";
import { Connection, type ConnectionContext, type DropCause } from "./connection.js";
import { installHooks } from "./hooks.js";
import { type BrokerLimits, DEFAULT_LIMITS } from "./limits.js";
import { RetainedStore } from "./retained-store.js";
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
}

export interface BrokerCounts {
  readonly connections: number;
  refusedLogins: number;
  drops: Partial<Record<DropCause, number>>;
}

export interface Broker {
  port: number;
  counts: BrokerCounts;
  publish: Publish;
  close(): Promise<void>;
}

export async function startBroker(options: BrokerOptions): Promise<Broker> {
  const { logins, site, log } = options;
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  // Weak, since the hooks meet a client's will after its socket has closed.
  const connections = new WeakMap<Client, Connection>();
  const openClients = new Set<Client>();
  const sessions = new Sessions(logins, log);
  const counts: BrokerCounts = {
    get connections() {
      return openClients.size;
    },
    refusedLogins: 0,
    drops: {},
  };

  const watcher = logins.watch((name) => sessions.recheck(name));
  watcher.on("error", (err) => log.error({ err }, "Revoking will not drop live connections"));

  const aedes = await Aedes.createBroker({
    // With a limit, mqemitter queues deliveries and then overflows the stack as it drains them.
    concurrency: 0,
    connectTimeout: limits.loginMsMax,
    // MQTT 3.1's limit of 23 leaves no room for the login's name, which goes in front.
    maxClientsIdLength: limits.loginBytesMax,
  });
  installHooks(aedes, {
    connections,
    sessions,
    rules: new TopicRules(options.prefix),
    retained: new RetainedStore(aedes, limits.retainedBytesMax),
    site,
    log,
    onRefusedLogin: () => counts.refusedLogins++,
  });

  const context: ConnectionContext = {
    aedes,
    limits,
    stamp: site.stamp,
    onDrop({ login, address }, cause) {
      counts.drops[cause] = (counts.drops[cause] ?? 0) + 1;
      log.warn({ login: login?.username, address, cause }, "Dropped a connection");
    },
  };
  // With Nagle's algorithm, a reply could wait 40 ms after it was stamped.
  const server = createServer({ noDelay: true }, (socket) => {
    const connection = new Connection(socket, context);
    connections.set(connection.client, connection);
    openClients.add(connection.client);
    socket.once("close", () => {
      openClients.delete(connection.client);
      sessions.close(connection);
    });
  });

  async function close(): Promise<void> {
    watcher.close();
    const closed = new Promise((resolve) => server.close(resolve));
    await new Promise<void>((resolve) => aedes.close(resolve));
    // Aedes knows only the clients that have logged in.
    for (const client of openClients) client.close();
    await closed;
  }

  try {
    const { port } = await listen(server, "MQTT", options.host, options.port);
    server.on("error", (err) => log.error({ err }, "Cannot accept an MQTT connection"));
    const publish: Publish = (topic, payload) => {
      const packet = { topic, payload: Buffer.from(payload), dup: false, retain: false };
      aedes.publish({ cmd: "publish", qos: 0, ...packet }, (err) => {
        if (err) log.error({ err, topic }, "Cannot publish");
      });
    };
    return { port, counts, publish, close };
  } catch (error) {
    await close();
    throw error;
  }
}
