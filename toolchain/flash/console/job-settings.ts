/** A bench's settings for one of its boards, whichever firmware that runs. */
import type { Settings } from "../../../firmware/core/api.js";
import { boardSettings } from "../../install/board-files.js";
import { InputError } from "../../../input/input-error.js";
import type { BoardProfile } from "../../boards/profiles.js";
import type { FlashJob } from "./platform.js";

export function settingsFor(
  {
    bench,
    node,
    brokerFor,
    login,
    wifiPassword,
  }: Pick<FlashJob, "bench" | "node" | "brokerFor" | "login" | "wifiPassword">,
  profile: BoardProfile,
  { isPeer, joinsWifi }: { isPeer: boolean; joinsWifi: boolean },
): Settings {
  return boardSettings(profile, {
    id: node.id,
    broker: brokerFor(profile),
    ...login(isPeer),
    prefix: bench.prefix,
    ...(joinsWifi && bench.wifi && { ssid: bench.wifi.ssid, wifiPassword }),
    rating: node.rating,
    intervalMs: bench.intervalMs,
    zone: bench.zone,
    config: node.config,
  });
}

/** For a board with a gateway, which would ignore them in silence. */
export function refusePeerSettings({ bench, node }: Pick<FlashJob, "bench" | "node">): void {
  if (bench.peer || node.neighbours) {
    throw new InputError(`${node.id}: neighbours and peer settings need sync to be peer.`);
  }
}
