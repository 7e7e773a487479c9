/**
 * Aedes, as the broker needs it. This folder alone imports Aedes, and holds every patch to it and
 * every reliance on what it does not document. test/gateway/aedes fails if an upgrade breaks one.
 */
import type { Duplex } from "node:stream";
import { Aedes, type Client } from "aedes";
import { MqttClient, type SocketOwner } from "./client.js";
import { type Retain, takeOverRetained } from "./retained.js";

export interface Login {
  username: string;
  password: string;
  willTopic: string | undefined;
}

export interface Message {
  readonly topic: string;
  readonly payload: Buffer | string;
  readonly retain: boolean;
}

/** All are synchronous: Aedes reorders messages behind an asynchronous hook. */
export interface Hooks<Owner> {
  /** `busy` tells a client that its password is not at fault. */
  logIn(owner: Owner, login: Login): "accepted" | "refused" | "busy";
  /** Sees each publish and will before it is routed. False closes the connection. */
  mayPublish(owner: Owner, message: Message): boolean;
  maySubscribe(owner: Owner, filter: string): boolean;
  mayReceive(owner: Owner, topic: string): boolean;
}

export interface RouterLimits {
  loginMsMax: number;
  loginBytesMax: number;
}

/** CONNACK's "server unavailable". */
const BUSY = Object.assign(new Error("Server unavailable"), { returnCode: 3 });

/** Speaks MQTT on the sockets that it is given, and routes messages among them. */
export class Router<Owner extends SocketOwner> {
  /** The only way that a message is retained: its own flag is for the hooks to act on. */
  readonly retain: Retain;
  readonly #aedes: Aedes;
  /** Weak, since the hooks meet a client's will after its socket has closed. */
  readonly #owners = new WeakMap<Client, Owner>();
  readonly #openClients = new Set<Client>();

  static async start<Owner extends SocketOwner>(limits: RouterLimits): Promise<Router<Owner>> {
    const aedes = await Aedes.createBroker({
      // With a limit, mqemitter queues deliveries and then overflows the stack as it drains them.
      concurrency: 0,
      connectTimeout: limits.loginMsMax,
      // MQTT 3.1's limit of 23 leaves no room for the login's name, which goes in front.
      maxClientsIdLength: limits.loginBytesMax,
    });
    return new Router(aedes);
  }

  private constructor(aedes: Aedes) {
    this.#aedes = aedes;
    this.retain = takeOverRetained(aedes);
  }

  /** Logged in or not. */
  get clientCount(): number {
    return this.#openClients.size;
  }

  /** Call it before the first `attach`. */
  setHooks(hooks: Hooks<Owner>): void {
    const [aedes, owners] = [this.#aedes, this.#owners];
    // Aedes shows the will only to the hook before the one that judges the login.
    const willTopics = new WeakMap<Client, string>();

    // Aedes goes on with the packet as this hook leaves it.
    aedes.preConnect = (client, packet, done) => {
      if (packet.will !== undefined) willTopics.set(client, packet.will.topic);
      // Each login has client ids of its own, so that it cannot evict another login.
      if (packet.clientId !== "") packet.clientId = `${packet.username}/${packet.clientId}`;
      // A kept session would queue messages without limit for a client that never returns.
      packet.clean = true;
      done(null, true);
    };

    aedes.authenticate = (client, username = "", password, done) => {
      const owner = owners.get(client);
      const willTopic = willTopics.get(client);
      const login = { username, password: String(password ?? ""), willTopic };
      const verdict = owner && hooks.logIn(owner, login);
      done(verdict === "busy" ? BUSY : null, verdict === "accepted");
    };

    aedes.authorizePublish = (client, packet, done) => {
      const owner = client === null ? undefined : owners.get(client);
      const isAllowed = owner !== undefined && hooks.mayPublish(owner, packet);
      // Aedes would route a retained message only after storing it, and then drop it as a
      // duplicate if a later message had overtaken it.
      packet.retain = false;
      done(isAllowed ? null : new Error("The publish is refused"));
    };

    aedes.authorizeSubscribe = (client, subscription, done) => {
      const owner = owners.get(client);
      const isAllowed = owner !== undefined && hooks.maySubscribe(owner, subscription.topic);
      done(null, isAllowed ? subscription : null);
    };

    aedes.authorizeForward = (client, packet) => {
      const owner = owners.get(client);
      return owner !== undefined && hooks.mayReceive(owner, packet.topic) ? packet : null;
    };
  }

  /** Nothing is asked of the owner before this returns. */
  attach(socket: Duplex, owner: Owner): MqttClient {
    const client = this.#aedes.handle(socket);
    this.#owners.set(client, owner);
    this.#openClients.add(client);
    socket.once("close", () => this.#openClients.delete(client));
    return new MqttClient(client, socket, owner);
  }

  /** At QoS 0 and not retained, or a later message could overtake it and have it dropped. */
  publish(topic: string, payload: string, onError: (error: Error) => void): void {
    const packet = { topic, payload: Buffer.from(payload), dup: false, retain: false };
    this.#aedes.publish({ cmd: "publish", qos: 0, ...packet }, (error) => {
      if (error) onError(error);
    });
  }

  async close(): Promise<void> {
    await new Promise<void>((resolve) => this.#aedes.close(resolve));
    // Aedes knows only the clients that have logged in.
    for (const client of this.#openClients) client.close();
  }
}
