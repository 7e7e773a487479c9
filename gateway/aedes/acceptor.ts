/**
 * Aedes, as the broker needs it. This folder alone imports Aedes, and holds every patch to it and
 * every reliance on what it does not document. test/gateway/aedes fails if an upgrade breaks one.
 */
import type { Duplex } from "node:stream";
import { Aedes, type Client, type ConnectPacket } from "aedes";
import type { IPublishPacket } from "mqtt-packet";
import { MqttClient, type StreamOwner } from "./client.js";

export interface Login {
  username: string;
  password: string;
  willTopic: string | undefined;
  keepsSession: boolean;
}

/** `resumed` is accepted with a session present. `busy` says that the password is not at fault. */
export type Verdict = "accepted" | "resumed" | "refused" | "busy";

export type Publication = Pick<IPublishPacket, "topic" | "payload" | "qos" | "retain">;

export interface Hooks<Owner> {
  logIn(owner: Owner, login: Login): Promise<Verdict>;
  takeWill(owner: Owner, will: Publication): void;
}

export interface AcceptorLimits {
  loginMsMax: number;
  loginBytesMax: number;
}

/** The part of a broker that its types leave out. */
interface Internals {
  persistence: { subscriptionsByClient(): Promise<{ topic: string }[]> };
}

/** CONNACK's "server unavailable". */
const BUSY = Object.assign(new Error("Server unavailable"), { returnCode: 3 });
const TAKEN = new Error("The will is not Aedes's to route");

/** Runs MQTT connections: parsing, the login, keep-alive, a client id's takeover, and wills. */
export class Acceptor<Owner extends StreamOwner> {
  readonly #aedes: Aedes;
  /** Weak, since a client's will comes after its stream has closed. */
  readonly #owners = new WeakMap<Client, Owner>();
  readonly #openClients = new Set<Client>();

  static async start<Owner extends StreamOwner>(
    limits: AcceptorLimits,
    hooks: Hooks<Owner>,
  ): Promise<Acceptor<Owner>> {
    const aedes = await Aedes.createBroker({
      // With a limit, mqemitter queues Aedes's own notices and overflows the stack as it drains them.
      concurrency: 0,
      connectTimeout: limits.loginMsMax,
      // MQTT 3.1's limit of 23 leaves no room for the login's name, which goes in front.
      maxClientsIdLength: limits.loginBytesMax,
    });
    return new Acceptor(aedes, hooks);
  }

  private constructor(aedes: Aedes, hooks: Hooks<Owner>) {
    this.#aedes = aedes;
    // Aedes shows the packet only to the hook before the one that judges the login.
    const requests = new WeakMap<Client, { packet: ConnectPacket; keepsSession: boolean }>();

    // Aedes goes on with the packet as these hooks leave it.
    aedes.preConnect = (client, packet, done) => {
      requests.set(client, { packet, keepsSession: !packet.clean && packet.clientId !== "" });
      // Each login has client ids of its own, so that it cannot evict another login.
      if (packet.clientId !== "") packet.clientId = `${packet.username}/${packet.clientId}`;
      packet.clean = true;
      done(null, true);
    };

    aedes.authenticate = (client, username = "", password, done) => {
      const [owner, request] = [this.#owners.get(client), requests.get(client)];
      if (owner === undefined || request === undefined) return done(null, false);
      requests.delete(client);
      const { packet, keepsSession } = request;
      const willTopic = packet.will?.topic;
      const login = { username, password: String(password ?? ""), willTopic, keepsSession };
      void hooks.logIn(owner, login).then((verdict) => {
        packet.clean = verdict !== "resumed";
        done(verdict === "busy" ? BUSY : null, verdict === "accepted" || verdict === "resumed");
      });
    };

    // CONNACK says "session present" if an unclean login has any subscription, even a refused one.
    (aedes as Aedes & Internals).persistence.subscriptionsByClient = async () => [{ topic: "any" }];
    aedes.authorizeSubscribe = (_client, _subscription, done) => done(null, null);

    // Only wills come this way.
    aedes.authorizePublish = (client, will, done) => {
      const owner = client === null ? undefined : this.#owners.get(client);
      if (owner !== undefined) hooks.takeWill(owner, will);
      done(TAKEN);
    };
  }

  /** Logged in or not. */
  get clientCount(): number {
    return this.#openClients.size;
  }

  /** Nothing is asked of the owner before this returns. */
  attach(stream: Duplex, owner: Owner): MqttClient {
    const client = this.#aedes.handle(stream);
    this.#owners.set(client, owner);
    this.#openClients.add(client);
    stream.once("close", () => this.#openClients.delete(client));
    return new MqttClient(client, stream, owner);
  }

  async close(): Promise<void> {
    await new Promise<void>((resolve) => this.#aedes.close(resolve));
    // Aedes knows only the clients that have logged in.
    for (const client of this.#openClients) client.close();
  }
}
