/** The module `driftlock-update`, which a running app holds only while it answers one message. */
import { type Answer, gate, take } from "./update/gate.js";
import { GATE_MODULE } from "./update/layout.js";

exports.updateGate = gate;

exports.takeUpdate = (text: string, answer: Answer) => {
  Modules.removeCached(GATE_MODULE);
  // Later, since a socket's handler is already deep in the stack.
  setTimeout(take, 0, text, answer);
};
