/**
 * What a node has heard of the others, and why `compare` never gives a false order.
 *
 * A life is one Storage's use of an id: a blank board draws a new one, and counts from 1 again. An
 * entry is an id, a life and a count, and claims that this life's event of that count is in the past.
 * A node makes entries only for itself. Every other entry is copied whole from a stamp that it has
 * received, so by induction each claim is true. `compare` orders two events only on such a claim, and
 * only for the same life. Dropping an entry removes a claim and adds none. So a reboot, an eviction
 * or a change of life can turn "before" into "concurrent", and can do nothing else.
 *
 * `lives` has ` id:life,` for each entry. It must not end in a space, since Espruino's `indexOf` also
 * finds what only begins at the end of the text. Its order is the order of eviction:
 * first the ids known only by hearsay, then this node's own, which stays, then those heard from
 * directly. Within each part the most recent comes last. So hearsay never displaces a direct
 * acquaintance, or its life, and a peer cannot teach a dead id back into a vector that is full of them.
 */
import { NODES_MAX } from "../limits.js";
import type { Stamp, Vector } from "../order-api.js";
import { type Counts, countOf, keepLatest, withoutNode } from "./counts.js";
import type { Stamper } from "./stamping.js";

export const CAUSES_BYTES_MAX = 500;

/** Takes in the vector and the causes of a stamp that has been checked, and its message if it has one. */
export function learnFrom(state: Stamper, sent: Stamp, topic?: string): void {
  const ownId = state.clock.id;
  const ownWord = ` ${ownId}:`;
  let vector = state.port.fromJson(state.vectorJson) as Vector;
  let causes = state.port.fromJson(state.causesJson) as Counts;
  let sentCauses = sent.causes ?? {};
  let lives = state.lives;
  for (const id in sent.vector) {
    const word = ` ${id}:${state.port.lifeOf(sent.lives ?? "", id)},`;
    const isSameLife = lives.indexOf(word) >= 0;
    const isSender = id === sent.node && id !== ownId;
    if (isSender || lives.indexOf(` ${id}:`) < lives.indexOf(ownWord)) {
      lives = state.port.replace(lives, ` ${id}:${state.port.lifeOf(lives, id)},`, "");
      lives = isSender ? lives + word : state.port.replace(lives, ownWord, word + ownWord);
      if (!isSameLife) {
        vector[id] = 0;
        causes = withoutNode(causes, id);
      }
    } else if (!isSameLife) {
      sentCauses = withoutNode(sentCauses, id);
      // Its message is of another life than the entry that stays.
      if (id === sent.node) topic = undefined;
      continue;
    }
    vector[id] = Math.max(vector[id], sent.vector[id]);
  }
  for (const cause in sentCauses)
    causes[cause] = Math.max(countOf(causes, cause), sentCauses[cause]);
  const name = `${sent.node}/${topic}`;
  if (topic !== undefined) causes[name] = Math.max(countOf(causes, name), sent.lamport);

  while (state.port.keysOf(vector).length > NODES_MAX) {
    const stalest = state.port.firstIdOf(state.port.replace(lives, `${ownWord}${state.life},`, ""));
    lives = state.port.replace(lives, ` ${stalest}:${state.port.lifeOf(lives, stalest)},`, "");
    vector = withoutNode(vector, stalest);
    causes = withoutNode(causes, stalest);
  }
  state.lives = lives;
  state.vectorJson = state.port.toJson(vector);
  state.causesJson = keepLatest(state.port, causes, CAUSES_BYTES_MAX);
}
