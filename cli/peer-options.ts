/** The options of `driftlock build` for boards with no gateway. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { NODES_MAX } from "../firmware/core/limits.js";
import type { PeerSettings } from "../firmware/core/peer-api.js";
import { InputError } from "../input/input-error.js";
import { PEER_MODULE, SYNC_MODES, type SyncMode } from "../toolchain/install/peer-mode.js";
import { addIds, durationOption } from "./options.js";

export interface PeerOptions {
  sync?: SyncMode;
  neighbours?: string[];
  minDelay?: number;
  jumpMax?: number;
}

export function addPeerOptions(command: Command): void {
  command
    .addOption(
      new Option("--sync <mode>", "peer needs no gateway (default: gateway)").choices(SYNC_MODES),
    )
    .option("--neighbours <ids>", "the peers to follow, with commas (default: all)", parseIds)
    .addOption(
      durationOption("--min-delay", "the least that a peer's stamp takes (default: 0ms)", {
        least: "0ms",
      }),
    )
    .addOption(
      durationOption("--jump-max", "refuse a peer further ahead (default: 10min)", { least: "1s" }),
    );
}

/** Undefined for a board with a gateway. An app that loads the peer module implies the mode. */
export function peerSettingsFor(
  { sync, neighbours, minDelay, jumpMax }: PeerOptions,
  appModules: string[],
): Partial<PeerSettings> | undefined {
  const asks = appModules.includes(PEER_MODULE);
  if (asks && sync === "gateway")
    throw new InputError(`--sync gateway: the app loads ${PEER_MODULE}.`);
  if (asks || sync === "peer") return { neighbours, minDelayMs: minDelay, jumpMaxMs: jumpMax };
  if ((neighbours ?? minDelay ?? jumpMax) === undefined) return undefined;
  throw new InputError("--neighbours, --min-delay and --jump-max need --sync peer.");
}

function parseIds(text: string): string[] {
  const ids = [...new Set(addIds(text))];
  if (ids.length > NODES_MAX) throw new InvalidArgumentError(`List at most ${NODES_MAX}.`);
  return ids;
}
