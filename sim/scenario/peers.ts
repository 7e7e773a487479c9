/** The `sync` and `peer` keys of a scenario, and what they put on each board. */
import { NODES_MAX } from "../../firmware/core/limits.js";
import type { PeerSettings } from "../../firmware/core/peer-api.js";
import { duration, mapping, oneOf } from "../../input/fields.js";
import { refuse } from "../../input/problem.js";
import { PEER_FORWARDER, PEER_MODULE, SYNC_MODES } from "../../toolchain/install/peer-mode.js";
import type { ParsedScenario } from "./schema.js";
import type { Scenario } from "./types.js";
import { neighboursOf, TOPOLOGIES, type Topology } from "./topology.js";

export interface PeerSpec {
  topology: Topology;
  /** Lamport's μm, as the boards are told it. */
  minDelayMs: number;
  /** Lamport's μ: the least time that influence from outside the network takes. */
  influenceMs?: number;
  jumpMaxMs?: number;
}

/** Every jump reads every clock, so a run's cost grows with the square of this. */
const PEERS_MAX = NODES_MAX + 1;

export const peerKeys = {
  sync: oneOf("sync", SYNC_MODES)
    .optional()
    .describe("peer: Lamport's physical clocks, with no gateway"),
  peer: mapping({
    topology: oneOf("topology", TOPOLOGIES),
    minDelay: duration().describe("μm, the least that a stamp takes to arrive"),
    influence: duration().describe("μ, the least that influence outside the network takes"),
    jumpMax: duration(1000).describe("A stamp further ahead than this is refused"),
  })
    .partial()
    .optional(),
};

/** An app that loads the peer module implies the mode. */
export function withPeers({ sync, peer }: ParsedScenario, scenario: Scenario): Scenario {
  const { nodes, wires } = scenario;
  const asking = nodes.find(({ app }) => app?.modules.includes(PEER_MODULE));
  if (sync === "gateway" && asking) refuse(["sync"], `${asking.id} loads ${PEER_MODULE}`);
  if (sync !== "peer" && !asking) {
    return peer ? refuse(["peer"], "Needs `sync: peer`") : scenario;
  }
  if (nodes.length < 2 || nodes.length > PEERS_MAX) {
    refuse(["nodes"], `Peers come in groups of 2 to ${PEERS_MAX} boards, not ${nodes.length}`);
  }
  const wireMs = wires.length > 0 ? Math.min(...wires.map(({ delayMs }) => delayMs)) : undefined;
  return {
    ...scenario,
    peers: {
      topology: peer?.topology ?? "full",
      minDelayMs: peer?.minDelay ?? 0,
      influenceMs: peer?.influence ?? wireMs,
      jumpMaxMs: peer?.jumpMax,
    },
  };
}

export function peerModulesOf({ peers }: Scenario): Record<string, string> {
  return peers ? { driftlock: PEER_FORWARDER } : {};
}

export function peerSettingsOf({ peers, nodes }: Scenario, index: number): Partial<PeerSettings> {
  if (!peers) return {};
  const { topology, minDelayMs, jumpMaxMs } = peers;
  const ids = neighboursOf(topology, nodes.length, index).map((other) => nodes[other].id);
  return { neighbours: topology === "full" ? undefined : ids, minDelayMs, jumpMaxMs };
}
