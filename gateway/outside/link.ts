/**
 * The gateway's way to an outside broker, and its claim on the prefix there. It is connected to every
 * address, and uses one. On the others it only listens for itself, which shows them to be one cluster.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { hostRawClock } from "../../firmware/client/node-raw-clock.js";
import { ASK_ROW_TOPIC } from "../../firmware/core/wire.js";
import type { BrokerAddress } from "../http/feed-types.js";
import { DEFAULT_LIMITS } from "../services/broker-rules/limits.js";
import type { Publish } from "../network/publish.js";
import { ANSWER_MS_MAX, type BrokerLogin, BrokerNode, type Trouble } from "./broker-node.js";
import { CLAIM_LEASE_MS, CLAIM_TOPIC, Claim, RENEWALS_PER_LEASE } from "./claim.js";
import { loadFolderId } from "./identity.js";
import { BOARD_TOPICS } from "./topics.js";

export interface OutsideOptions extends BrokerLogin {
  /** The nodes of one cluster, best first. Each is `mqtt://` or `mqtts://`, with a port and no login. */
  urls: string[];
  /** Takes the prefix from another data folder, unless that one's gateway is running. */
  takeOver?: boolean;
  /** It must be the same for every gateway on the prefix. */
  leaseMs?: number;
}

const POLL_MS = 50;
/** For each address, since the start may have to try them all. */
const START_MS_MAX = 2 * ANSWER_MS_MAX;
/** A node is left when no claim has come back in time for this long. */
const SILENT_LEASES_MAX = 2;

export class OutsideLink {
  readonly claim: Claim;
  readonly leaseMs: number;
  /** Resolves, with the cause, when the gateway must stop. */
  readonly failed: Promise<Error>;
  /** Takes each message from a board, unless it is a retained one. */
  onMessage: (topic: string, payload: Buffer) => void = () => {};
  readonly #username: string;
  readonly #prefix: string;
  readonly #log: Logger;
  readonly #nodes: BrokerNode[];
  readonly #watch: NodeJS.Timeout;
  #inUse: BrokerNode | undefined;
  #lastUsed: BrokerNode | undefined;
  /** Both are for the node in use. */
  #hasEchoed = false;
  #silentWatchCount = 0;
  #failure: Error | undefined;
  #reportFailure: (failure: Error) => void = () => {};
  #hasStarted = false;
  readonly #retained = new Map<string, string>();
  /** An outage is logged once for each cause, however long it lasts. */
  readonly #loggedCauses = new Map<BrokerNode, Set<string>>();

  constructor(options: OutsideOptions, prefix: string, dataDir: string, log: Logger) {
    this.#username = options.username;
    this.#prefix = prefix;
    this.#log = log;
    this.leaseMs = options.leaseMs ?? CLAIM_LEASE_MS;
    this.failed = new Promise((resolve) => (this.#reportFailure = resolve));
    this.claim = new Claim({
      prefix,
      folder: loadFolderId(dataDir),
      takeOver: options.takeOver ?? false,
      leaseMs: this.leaseMs,
      nowMs: () => hostRawClock.nowMs(),
      publish: (payload, retain) => this.#inUse?.publish(prefix + CLAIM_TOPIC, payload, retain),
      onRefused: (cause) => this.#fail(cause),
    });
    this.#nodes = options.urls.map((url) => {
      const node: BrokerNode = new BrokerNode(url, options, prefix + CLAIM_TOPIC, {
        onReady: () => this.#choose(),
        onTrouble: (trouble) => this.#takeTrouble(node, trouble),
        onMessage: (topic, payload, isRetained) => this.#take(node, topic, payload, isRetained),
      });
      return node;
    });
    this.#watch = setInterval(() => this.#watchNodes(), this.leaseMs / RENEWALS_PER_LEASE);
  }

  /** Listens for another gateway, and learns its highest era. Call it before the clock starts. */
  async survey(): Promise<void> {
    await this.#waitUntil(() => {
      this.claim.ask();
      // No claim may be left on a broker that is not ours.
      return this.claim.isCaughtUp && this.#nodes.every((node) => node.hasEchoed || !node.isReady);
    });
  }

  /** From here on the link is tried again for ever. Until then a failure ends the start. */
  async start(isReady: () => boolean): Promise<void> {
    await this.#waitUntil(isReady);
    this.#hasStarted = true;
  }

  /** The node in use, or else the one that was. */
  get node(): BrokerNode {
    return this.#lastUsed ?? this.#nodes[0];
  }

  get addresses(): BrokerAddress[] {
    return this.#nodes.map((node) => {
      const { url, isReady, isApart } = node;
      if (node === this.#inUse) return { url, state: "in use" };
      if (!isReady) return { url, state: "unreachable" };
      return { url, state: isApart ? "apart" : "ready" };
    });
  }

  get problems(): string[] {
    return this.#nodes.filter((node) => this.#isApart(node)).map((node) => this.#sayApart(node));
  }

  /** Every message may be lost, so one that a stalled broker cannot take is dropped. */
  readonly publish: Publish = (topic, payload) => {
    if ((this.#inUse?.backlogBytes ?? 0) > DEFAULT_LIMITS.backlogBytesMax) return;
    this.#inUse?.publish(topic, payload, false);
  };

  /** Once for each connection, since a broker that restarts may have lost it. */
  readonly retain: Publish = (topic, payload) => {
    if (this.#retained.get(topic) === payload) return;
    this.#retained.set(topic, payload);
    this.#inUse?.publish(topic, payload, true);
  };

  async close(): Promise<void> {
    clearInterval(this.#watch);
    await Promise.all(this.#nodes.map((node) => node.close()));
  }

  async #waitUntil(isDone: () => boolean): Promise<void> {
    const deadlineMs = performance.now() + START_MS_MAX * this.#nodes.length;
    while (this.#failure === undefined && !isDone()) {
      if (performance.now() > deadlineMs) this.#failToStart();
      await sleep(POLL_MS);
    }
    if (this.#failure !== undefined) throw this.#failure;
  }

  /** At the start, the first address that works. Later the next one, round the list. */
  #choose(): void {
    if (this.#inUse !== undefined) return;
    const next = this.#lastUsed === undefined ? 0 : this.#nodes.indexOf(this.#lastUsed) + 1;
    const node = [...this.#nodes.slice(next), ...this.#nodes.slice(0, next)].find(
      ({ isReady, trouble, isApart, hasEchoed }) =>
        isReady ? hasEchoed || !isApart : trouble === undefined && this.#lastUsed === undefined,
    );
    if (node?.isReady) this.#use(node);
  }

  #use(node: BrokerNode): void {
    this.#inUse = this.#lastUsed = node;
    this.#silentWatchCount = 0;
    // The claim's topic is among them, for its retained message.
    const filters = [CLAIM_TOPIC, ...[...BOARD_TOPICS, ASK_ROW_TOPIC].map((kind) => `${kind}+`)];
    node.subscribe(
      filters.map((filter) => this.#prefix + filter),
      () => {
        this.claim.connect();
        this.#retained.clear();
        this.#log.info({ broker: node.url }, "Connected to the broker");
      },
    );
  }

  #take(node: BrokerNode, topic: string, payload: Buffer, isRetained: boolean): void {
    if (topic !== this.#prefix + CLAIM_TOPIC) {
      if (node === this.#inUse && !isRetained) this.onMessage(topic, payload);
      return;
    }
    if (!isRetained && this.claim.isEcho(payload.toString())) {
      node.noteEcho();
      this.#loggedCauses.delete(node);
      this.#hasEchoed ||= node === this.#inUse;
    }
    if (node === this.#inUse) this.claim.hear(payload.toString(), isRetained);
  }

  /** Counts its own calls, and not time, so that a stall of this process blames no node. */
  #watchNodes(): void {
    if (this.#nodes.length === 1) return;
    // Nothing else is sent while the files are opened, and silence would be blamed on the node.
    if (!this.#hasStarted) this.claim.ask();
    for (const node of this.#nodes) {
      if (this.#hasEchoed && node !== this.#inUse) node.callRoll();
      if (!this.#isApart(node)) continue;
      if (!this.#hasStarted && !node.hasEchoed) this.#fail(this.#sayApart(node));
      else if (this.#isNews(node, "apart")) this.#log.error(this.#sayApart(node));
    }
    this.#silentWatchCount = this.#hasEchoed ? 0 : this.#silentWatchCount + 1;
    this.#hasEchoed = false;
    if (this.#silentWatchCount >= SILENT_LEASES_MAX * RENEWALS_PER_LEASE) {
      this.#inUse?.drop("it does not return the gateway's claim in time");
    }
  }

  #isApart(node: BrokerNode): boolean {
    return node !== this.#inUse && node.isReady && node.isApart;
  }

  #sayApart({ url }: BrokerNode): string {
    return `${url} gets no messages from ${this.node.url}. Every --broker must be a node of one cluster: these are unrelated, or the cluster is split`;
  }

  #takeTrouble(node: BrokerNode, { cause }: Trouble): void {
    if (node === this.#inUse) {
      this.#inUse = undefined;
      this.claim.disconnect();
    }
    const isHopeless =
      this.#nodes.length === 1 || this.#nodes.every(({ trouble }) => trouble?.isRefusal);
    if (!this.#hasStarted && isHopeless) return this.#failToStart();
    this.#choose();
    if (!this.#isNews(node, cause)) return;
    const facts = { broker: node.url, cause };
    if (this.#hasStarted && this.#inUse === undefined) {
      this.#log.error(facts, "No time is served until the broker is back");
    } else {
      this.#log.warn(facts, "A node of the cluster cannot be used");
    }
  }

  #isNews(node: BrokerNode, cause: string): boolean {
    const causes = this.#loggedCauses.get(node) ?? new Set();
    const isNews = !causes.has(cause);
    this.#loggedCauses.set(node, causes.add(cause));
    return isNews;
  }

  #failToStart(): void {
    const causes = this.#nodes.map(({ url, trouble }) =>
      trouble === undefined
        ? `${url} must let "${this.#username}" read and write ${this.#prefix}/#: check its ACL`
        : `Cannot use ${url} as "${this.#username}": ${trouble.cause}`,
    );
    this.#fail(causes.join("\n"));
  }

  #fail(cause: string): void {
    this.#failure ??= new Error(cause);
    this.#reportFailure(this.#failure);
  }
}
