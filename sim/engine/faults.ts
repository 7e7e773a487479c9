/** What each kind of fault does. docs/scenarios.md describes them. */
import type { Fault, GatewayFault, NodeFault } from "../scenario/types.js";
import type { VirtualNode } from "./virtual-node.js";
import type { World } from "./world.js";

/** Ends a fault that does not end by itself. */
type Undo = (() => void) | undefined;

export function scheduleFault(world: World, fault: Fault): void {
  if (fault.kind === "duplicate") {
    for (const id of fault.nodeIds) world.node(id).path.keepsHistory = true;
  }
  if (fault.kind === "gateway-restore") {
    world.queue.at(fault.atMs - fault.ageMs, () => world.gateway.backUp(fault));
  }
  world.queue.at(fault.atMs, () => {
    // It excuses nothing, so the boards do not count it as a fault.
    if (fault.kind === "gateway-slew") {
      return world.queue.after(fault.forMs, world.gateway.host.slew(fault.byPpm, fault.forMs));
    }
    const nodes = "nodeIds" in fault ? fault.nodeIds.map((id) => world.node(id)) : world.nodes;
    for (const node of nodes) {
      node.catchUp();
      node.faultCount++;
    }
    const undos =
      "nodeIds" in fault
        ? nodes.map((node) => strikeNode(node, fault))
        : [strikeGateway(world, fault)];
    // A new rate that lasts for good is the oscillator's own from then on, and no longer a fault.
    const lastsForGood = fault.kind === "drift" && fault.forMs === Infinity;
    world.queue.after("forMs" in fault && !lastsForGood ? fault.forMs : 0, () => {
      if (!lastsForGood) for (const undo of undos) undo?.();
      for (const node of nodes) {
        // The wait for progress starts from this inspection.
        node.inspect();
        node.faultCount--;
      }
    });
  });
}

function strikeGateway({ gateway }: World, fault: GatewayFault): Undo {
  if (fault.kind === "gateway-step") return void gateway.stepWallClock(fault.byMs);
  const start = gateway.stop(fault.kind !== "gateway-stop");
  if (fault.kind === "gateway-restore") gateway.restore(fault);
  return start;
}

function strikeNode(node: VirtualNode, fault: NodeFault): Undo {
  const { board, path, time } = node;
  switch (fault.kind) {
    case "duplicate":
      return path.startDuplicating();
    case "outage":
    case "half-open": {
      const { kind } = fault;
      path.faults[kind]++;
      if (kind === "outage") {
        board.loseWifi();
        path.cutConnections();
      }
      return () => path.faults[kind]--;
    }
    case "delay":
      path.extraDelayMs[fault.direction] += fault.byMs;
      return () => (path.extraDelayMs[fault.direction] -= fault.byMs);
    case "stall":
      return board.isOn ? void time.occupy(fault.forMs) : undefined;
    case "reboot":
      return void node.boot();
    case "upgrade":
      node.reducers.upgrades++;
      return void node.boot();
    case "memory-shortage":
    case "unlike-reducer":
      return node.reducers.begin(fault);
    case "crash":
      return node.cutPower();
    case "torn-write":
      return node.cutPowerInNextWrite();
    case "sleep":
      return board.isOn ? void node.sleep(fault.forMs) : undefined;
    case "clock-step":
      return void board.stepClock(fault.byMs);
    case "drift": {
      // The checks see the rate on both sides of each jump, however short the fault.
      const jump = (byPpm: number): void => {
        node.inspect();
        time.addRate(byPpm);
        node.inspect();
      };
      jump(fault.byPpm);
      return () => jump(-fault.byPpm);
    }
  }
}
