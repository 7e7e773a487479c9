/** The part `driftlock-joining`, which a peer loads only while it connects. */
import type { PeerSettings } from "../core/peer-api.js";
import { joinNetwork, loginFields } from "./joining.js";
import { senderOf } from "./peer-sender.js";
import { readSettings } from "./settings.js";

function serve(overrides?: Partial<PeerSettings>): PeerSettings {
  const settings: PeerSettings = readSettings(overrides);
  if (
    !(settings.id && senderOf(settings.id) === settings.id && settings.broker && settings.rating)
  ) {
    throw "driftlock: needs a plain id, broker and rating";
  }
  return settings;
}

exports.attach = () => ({ serve, joinNetwork, loginFields });
