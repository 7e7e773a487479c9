/** With `sync: peer`, an app that asks for `driftlock` is given the peer clock. */

export const SYNC_MODES = ["gateway", "peer"] as const;
export type SyncMode = (typeof SYNC_MODES)[number];

export const PEER_MODULE = "driftlock-peer";

/** What is stored as `driftlock` on a peer. */
export const PEER_FORWARDER = `exports.connect=require("${PEER_MODULE}").connect`;
