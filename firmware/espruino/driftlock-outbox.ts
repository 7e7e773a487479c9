/**
 * The module `driftlock-outbox`. It is also a part of the MQTT client, since to go through
 * `clock.publish` would keep that call's part, and a copy of the message, in memory.
 */
import type { ClockLink } from "../core/clock.js";
import {
  createOutbox,
  keepStill,
  type OutboxState,
  resume,
  startOutbox,
  takeAnswer,
  takeClosing,
  takeRefusal,
} from "../core/outbox/outbox.js";
import type { Outbox } from "../core/outbox-api.js";
import { ASKING } from "../core/prober.js";
import { unload } from "./library.js";
import { CONNACK, OUTBOX_ID, PUBACK } from "./mqtt-packets.js";
import { port, running } from "./outbox-port.js";
import { ASK_BUSY, type Client, DROPPED, HANG_UPS_MAX, HUNG_UP, OUTBOX_PART } from "./parts.js";

const state: OutboxState = createOutbox(port);

/** With no header, the clock is about to ask. A listener of its own would cost variables. */
function take(header?: number, packetId?: string): boolean {
  const isRefused =
    header === DROPPED &&
    packetId === HUNG_UP &&
    state.isUnderWay &&
    (running.hangUps = (running.hangUps ?? 0) + 1) === HANG_UPS_MAX;
  const isAnswered = isRefused || (header === PUBACK && packetId === OUTBOX_ID && state.isUnderWay);
  if (isAnswered) {
    running.hangUps = 0;
    if (isRefused) takeRefusal(state);
    else takeAnswer(state);
  }
  if (!header) keepStill(state);
  if (isAnswered || header === CONNACK) resume(state);
  if (header === ASK_BUSY) takeClosing(state);
  return state.api.waiting > 0;
}

exports.attach = (client: Client) => {
  running.send = client.send;
  running.packetBytesMax = client.bytesMax;
  return { take, api: state.api };
};

exports.open = (clock: ClockLink): Outbox => {
  if (!(clock && clock.usePart)) throw "driftlock: open needs the clock";
  // A later `require` loads the module anew, and finds the first one's outbox here.
  const outbox = (clock.usePart(OUTBOX_PART) as { api: Outbox }).api;
  if (outbox === state.api && !state.clock) {
    state.clock = clock;
    clock.on(ASKING as "sync", take);
    startOutbox(state);
  }
  unload("driftlock-outbox");
  return outbox;
};
