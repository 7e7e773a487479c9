/**
 * All that the engine tells the outside. Checks, figures, the log and the report are observers, and
 * the engine knows none of them. An observer changes nothing that a board can notice.
 */
import type { Clock, Settings } from "../../firmware/core/api.js";
import type { Write } from "../../gateway/services/witness/witness.js";
import type { Realm } from "../boards/espruino/realm.js";
import type { Probe, ProbeEvent, RunningProbe } from "../boards/probe.js";
import type { Restore, Wire } from "../scenario/types.js";
import type { Message, Origin } from "./broker.js";
import type { Publication } from "./mqtt.js";
import type { VirtualNode } from "./virtual-node.js";

/** One change of level on a wire. Both of its ends report the same object. */
export interface WireEdge {
  wire: Wire;
  byScript: boolean;
}

/** Unless it says otherwise, an event happens at its node's `localMs()`. */
export interface Observer {
  /** What it needs on the boards. A probe that several observers bring runs once. */
  readonly probes?: readonly Probe[];

  /** The scenario is scheduled, and time is about to run. */
  started?(): void;
  ended?(): void;

  booting?(node: VirtualNode): void;
  /** The power is about to go, if it was on. The board can still be read. */
  stopping?(node: VirtualNode): void;
  /** The power has gone, and the pins have fallen. */
  stopped?(node: VirtualNode): void;
  /** Any observer's probe has told an event. The board waits, and may be asked. */
  told?(node: VirtualNode, event: ProbeEvent, from: RunningProbe): void;
  /** Inside a boot's first `connect()`, with the settings in force. */
  clockStarted?(node: VirtualNode, clock: Clock, settings: Settings, realm: Realm): void;
  /**
   * Reading this board's clock now costs it nothing: each second, around every handler, and at both
   * ends of a fault.
   */
  inspect?(node: VirtualNode): void;
  /** Each whole second, on or off, after `inspect`. Only one node's seconds are in order. */
  second?(node: VirtualNode, atMs: number): void;
  handlerEnded?(node: VirtualNode): void;
  printed?(node: VirtualNode, text: string, source: "app" | "firmware"): void;
  /** A script threw, never returned, or used something that is not emulated. */
  failed?(node: VirtualNode, message: string, isStuck: boolean): void;
  /** The board stops when its handler ends. */
  outOfMemory?(node: VirtualNode, message: string): void;

  sent?(node: VirtualNode, message: Message): void;
  /** One of the node's messages has reached the broker. */
  published?(node: VirtualNode, message: Message): void;
  /** One of them never will. Every message that was `sent` ends as one or the other, given time. */
  lost?(node: VirtualNode, message: Message): void;
  /** The node's request for this filter has reached the broker. */
  subscribed?(node: VirtualNode, filter: string): void;
  /** The broker has turned down something from the node, or for it. It happens at the queue's time. */
  refused?(node: VirtualNode, message: string): void;
  /** The broker is about to pass on one of the scenario's inputs. */
  inputPublished?(message: Publication): void;
  /** The board is about to be handed the message's last byte. */
  delivered?(node: VirtualNode, message: Message): void;
  /** The script has read them, which a busy one does later. */
  read?(node: VirtualNode, messages: Message[]): void;
  /** The gateway has answered one of the node's requests, and audited it. */
  audited?(node: VirtualNode, request: Origin, failed: boolean): void;
  /** The witness's disk has committed a write. */
  stored?(write: Write): void;
  /** The gateway's data has been copied, and later that copy has taken its place. */
  copied?(backup: Restore): void;
  restored?(backup: Restore): void;

  /** In order of time, at the queue's. A pin that falls because the power went is not `byScript`. */
  pinChanged?(node: VirtualNode, pin: string, value: number, byScript: boolean): void;
  /** The script has read a pin, or a watch on it is about to run. */
  pinNoticed?(node: VirtualNode, pin: string): void;
  /** A watch's handler is about to get `stamp`, of an edge whose true time was `edgeMs`. */
  watchStarting?(node: VirtualNode, stamp: number, edgeMs: number): void;
  edgeSent?(from: VirtualNode, edge: WireEdge): void;
  edgeArriving?(to: VirtualNode, edge: WireEdge): void;
}

/** Hears of one boot of one node. */
export type BootObserver = Pick<Observer, "inspect" | "stopping" | "told" | "printed">;

type EventName = Exclude<keyof Observer, "probes">;
type Listener = (...values: unknown[]) => void;

const EVENTS = Object.keys({
  started: 0,
  ended: 0,
  booting: 0,
  stopping: 0,
  stopped: 0,
  told: 0,
  clockStarted: 0,
  inspect: 0,
  second: 0,
  handlerEnded: 0,
  printed: 0,
  failed: 0,
  outOfMemory: 0,
  sent: 0,
  published: 0,
  lost: 0,
  subscribed: 0,
  refused: 0,
  inputPublished: 0,
  delivered: 0,
  read: 0,
  audited: 0,
  stored: 0,
  copied: 0,
  restored: 0,
  pinChanged: 0,
  pinNoticed: 0,
  watchStarting: 0,
  edgeSent: 0,
  edgeArriving: 0,
} satisfies Record<EventName, 0>) as EventName[];

/** One observer that tells these, in order. An event that none of them hears costs nothing. */
export function combine(observers: Observer[]): Observer {
  const inTurn = (first: Listener | undefined, next: Listener): Listener =>
    first
      ? (a, b, c, d) => {
          first(a, b, c, d);
          next(a, b, c, d);
        }
      : next;
  const listenerOf = (event: EventName): Listener | undefined =>
    observers
      .flatMap((observer) => (observer[event] as Listener | undefined)?.bind(observer) ?? [])
      .reduce(inTurn, undefined);
  const probes = [...new Set(observers.flatMap((observer) => observer.probes ?? []))];
  return Object.fromEntries([
    ["probes", probes],
    ...EVENTS.map((event) => [event, listenerOf(event)]),
  ]);
}
