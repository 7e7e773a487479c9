/** The promise of a consistent cut, judged from the simulator's own record. */
import type { Cut } from "../../../firmware/core/snapshot-api.js";
import { isSameValue } from "../../boards/espruino/library/fractions.js";
import { describe, type Recording } from "./record.js";

/** `recordings` are those of everyone on the roll. Returns the first thing that is wrong. */
export function checkCut(
  cut: Cut<unknown, unknown>,
  recordings: Recording[],
  textOf: (value: unknown) => string,
): string | undefined {
  const given = Array.from(cut.members, ({ id, state }) => `${id} ${textOf(state)}`).join();
  const recorded = recordings.map(({ life, stateText }) => `${life.id} ${stateText}`).join();
  if (!isSameValue(recorded, given)) return `a cut has the states ${given}, and not ${recorded}`;

  let matched = 0;
  let inFlight = 0;
  for (const sender of recordings) {
    for (const receiver of recordings) {
      const texts = Array.from(cut.inFlight)
        .filter(({ from, to }) => from === sender.life.id && to === receiver.life.id)
        .map(({ data }) => textOf(data));
      const breach = checkChannel(sender, receiver, texts);
      if (breach !== undefined) return breach;
      matched += receiver.heard.get(sender.life)?.count ?? 0;
      inFlight += texts.length;
    }
  }
  if (inFlight !== cut.inFlight.length) return "a cut has messages in flight outside its members";
  const sends = recordings.reduce((sum, each) => sum + each.sentCount, -matched - inFlight);
  const receipts = recordings.reduce((sum, each) => sum + each.receivedCount, -matched);
  if (cut.unmatchedSends === sends && cut.unmatchedReceipts === receipts) return undefined;
  const counts = `${cut.unmatchedSends} unmatched sends and ${cut.unmatchedReceipts} receipts`;
  return `a cut has ${counts}, and not ${sends} and ${receipts}`;
}

/** Of the messages sent and not received, the last are in flight, and the rest must never arrive. */
function checkChannel(sender: Recording, receiver: Recording, texts: string[]): string | undefined {
  const lastIndex = receiver.heard.get(sender.life)?.lastIndex ?? -1;
  const channel = `from ${sender.life.id} to ${receiver.life.id}`;
  if (lastIndex >= sender.sentCount) return `a cut has a receipt without its send, ${channel}`;
  const unreceived = (sender.life.sendsTo.get(receiver.life.id) ?? []).filter(
    ({ index }) => index > lastIndex && index < sender.sentCount,
  );
  const lost = unreceived.splice(0, unreceived.length - texts.length);
  const due = unreceived.map(({ text }) => text).join();
  if (!isSameValue(due, texts.join()))
    return `a cut has ${texts} in flight ${channel}, and not ${due || "none"}`;
  for (const send of lost) send.lostTo = receiver.life;
  const arrived = lost.find(({ receipt }) => receipt?.by === receiver.life);
  return arrived && `${describe(arrived)} was in flight, and a cut left it out`;
}
