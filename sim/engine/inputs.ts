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
    const { retain, qos } = input;
    gateway.broker?.publish({ topic, payload, retain, qos }, { sentMs: queue.nowMs });
  });
}
