/** What the apps did, in order of time: their lines, their publishes and their pins. */
import { MUTEX_TOPIC } from "../../firmware/core/mutex/wire.js";
import { DEFAULT_PREFIX } from "../../firmware/core/wire.js";
import { toText } from "../boards/espruino/format.js";
import type { Observer } from "../engine/observer.js";
import type { VirtualNode } from "../engine/virtual-node.js";
import type { World } from "../engine/world.js";
import type { LogRecord } from "./result.js";

export type LogListener = (record: LogRecord) => void;

const PROTOCOL_PREFIX = `${DEFAULT_PREFIX}/`;
const MUTEX_PREFIX = DEFAULT_PREFIX + MUTEX_TOPIC;

export function isProtocol(topic: string): boolean {
  return topic.startsWith(PROTOCOL_PREFIX) || topic.startsWith(MUTEX_PREFIX);
}

export function logMessages({ scenario, queue }: World, listener: LogListener): Observer {
  const log = (
    node: VirtualNode,
    entry: { text: string } | { topic: string; payload: string },
  ): void => {
    const record = { atMs: scenario.startMs + node.localMs(), node: node.id, ...entry };
    // A handler that busy-waits runs ahead, so what it does waits for the world to catch up.
    queue.atOrNow(node.localMs(), () => listener(record));
  };
  return {
    printed(node, text, source) {
      if (source === "app") log(node, { text });
    },
    sent(node, { topic, payload }) {
      if (!isProtocol(topic)) log(node, { topic: toText(topic), payload: toText(payload) });
    },
  };
}

export function logPins({ scenario, queue }: World, listener: LogListener): Observer {
  return {
    pinChanged: (node, pin, value) =>
      listener({ atMs: scenario.startMs + queue.nowMs, node: node.id, pin, value }),
  };
}
