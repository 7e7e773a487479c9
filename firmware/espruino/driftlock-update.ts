/** The module `driftlock-update`, which a running app holds only while it answers one message. */
import { type Answer, gate, take } from "./update/gate.js";

let isTaken: boolean;

exports.updateGate = gate;

/** It drops what comes meanwhile, so that a burst cannot use up the app's memory. The desk asks again. */
exports.takeUpdate = (text: string, answer: Answer) => {
  if (isTaken) return;
  isTaken = true;
  // Later, since a socket's handler is already deep in the stack.
  setTimeout(() => {
    gate.release();
    take(text, answer);
  }, 0);
};
