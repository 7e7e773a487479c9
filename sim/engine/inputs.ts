import { toByteString } from "../../toolchain/byte-string.js";
import type { Input } from "../scenario/types.js";
import type { World } from "./world.js";

export function scheduleInput(world: World, input: Input): void {
  const { queue, gateway } = world;
  queue.repeat(input.atMs, input.everyMs ?? Infinity, () => {
    if (input.kind === "pin") {
      for (const id of input.nodeIds) world.node(id).board.drivePin(input.pin, input.value);
      return;
    }
    const [topic, payload] = [input.topic, input.payload].map(toByteString);
    const message = { topic, payload, retain: input.retain, qos: input.qos };
    // At QoS 1, its sender tries until the broker has it.
    if (!gateway.broker && input.qos === 0) return;
    gateway.withBroker((broker) => {
      world.observer.inputPublished?.(message);
      broker.publish(message, { sentMs: queue.nowMs });
    });
  });
}
