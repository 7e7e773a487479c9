/**
 * The module `driftlock-update`, which the clock gives each message of an update. A socket's handler
 * has taken most of the stack and the memory, so this only passes the message to a timer.
 */
import { ANSWER_MODULE, GATE_MODULE } from "./layout.js";

let isTaken: boolean;

function pass(text: string, send: UpdateAnswer): void {
  // First, so that an error below does not leave `isTaken` set for good.
  Modules.removeCached(GATE_MODULE);
  const module = require("driftlock-update-answer");
  Modules.removeCached(ANSWER_MODULE);
  module.answerDesk(text, send);
}

/** It drops what comes meanwhile, so that a burst cannot use up the app's memory. The desk asks again. */
exports.takeUpdate = (text: string, send: UpdateAnswer) => {
  if (!isTaken) setTimeout(pass, 0, text, send);
  isTaken = true;
};
