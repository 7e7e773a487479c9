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
import type { Stamp } from "../order-api.js";
import { type Counts, countOf, keepLatest, withoutNode } from "./counts.js";
import type { Stamper } from "./stamping.js";

export const CAUSES_BYTES_MAX = 500;

/**
 * Takes in the vector and the causes of a stamp that has been checked, and its message if it has one.
 * A receipt is the peak of a board's memory, so one record is parsed at a time, and none outlives this.
 * @build unmoved
 */
export function learnFrom(state: Stamper, sent: Stamp, topic?: string): void {
  const ownWord = ` ${state.clock.id}:${state.life},`;
  /** The ids whose causes must go: of this node's, and of the stamp's. */
  const forgotten: string[] = [];
  const ignored: string[] = [];
  let counts = state.port.fromJson(state.vectorJson) as Counts;
  /** What this node hears back of its own is hearsay. */
  const sender = sent.node === state.clock.id ? undefined : sent.node;
  let ownAt = state.lives.indexOf(ownWord);
  /** Moves an id up in `lives`, with this life. Hearsay moves no direct acquaintance. */
  const adopt = (id: string, word: string): boolean => {
    if (id !== sender && state.lives.indexOf(` ${id}:`) >= ownAt) return false;
    if (state.lives.indexOf(word) < 0) {
      counts[id] = 0;
      forgotten.push(id);
    }
    state.lives = state.port.replace(
      state.lives,
      ` ${id}:${state.port.lifeOf(state.lives, id)},`,
      "",
    );
    state.lives =
      id === sender ? state.lives + word : state.port.replace(state.lives, ownWord, word + ownWord);
    ownAt = state.lives.indexOf(ownWord);
    return true;
  };
  // Espruino takes time over all of a loop's text, so it has only the common case.
  for (const id in sent.vector) {
    const word = ` ${id}:${state.port.lifeOf(sent.lives ?? "", id)},`;
    if ((id !== sender && state.lives.indexOf(word) >= ownAt) || adopt(id, word))
      counts[id] = Math.max(counts[id], sent.vector[id]);
    else ignored.push(id);
  }
  if (forgotten.length > 0 && state.port.keysOf(counts).length > NODES_MAX) {
    state.lives = state.port.evict(state.lives, ownWord, counts, forgotten, ignored);
  }
  state.vectorJson = state.port.toJson(counts);

  counts = state.port.fromJson(state.causesJson) as Counts;
  for (const id of forgotten) counts = withoutNode(counts, id);
  const takeCause = (name: string, count: number): void => {
    for (const id of ignored) if (name.indexOf(`${id}/`) === 0) return;
    counts[name] = Math.max(countOf(counts, name), count);
  };
  const causes = sent.causes ?? {};
  for (const name in causes) if (counts[name] !== causes[name]) takeCause(name, causes[name]);
  if (topic !== undefined) takeCause(`${sent.node}/${topic}`, sent.lamport);
  state.causesJson = keepLatest(state.port, counts, CAUSES_BYTES_MAX);
}
