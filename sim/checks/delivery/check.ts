import { eventOf } from "../../boards/probe.js";
import type { Check, Trial } from "../common/check.js";
import { BoardWatch } from "./board-watch.js";
import { DELIVERY_PROBE } from "./probe.js";

/** The delivery promise: what the apps' calls took, against what the broker and the handlers got. */
export function checkDelivery(trial: Trial<"delivery">): Check {
  const { nodes, scenario } = trial.world;
  const watches = nodes.map((node) => new BoardWatch(trial, node));
  const hasCommands = scenario.inputs.some((input) => input.kind === "publish" && input.qos === 1);
  const ofCommands: Check = {
    subscribed: ({ index }, filter) => watches[index].subscribed(filter),
    inputPublished: (message) =>
      message.qos && watches.forEach((watch) => watch.commanded(message)),
    read: ({ index }, messages) => messages.forEach((message) => watches[index].read(message)),
  };
  return {
    probes: [DELIVERY_PROBE],
    told(node, told, from) {
      const event = eventOf(DELIVERY_PROBE, told, from);
      if (event?.kind === "connected" && hasCommands) from.ask("watchHandlers");
      if (event) watches[node.index].hear(event);
    },
    published: ({ index }, message) => watches[index].published(message),
    refused: (node, message) => trial.violate("delivery", node, message, trial.world.queue.nowMs),
    second: ({ index }, atMs) => watches[index].second(atMs),
    stopping: ({ index }) => watches[index].stopping(),
    ...(hasCommands && ofCommands),
  };
}
