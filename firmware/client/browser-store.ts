/** localStorage has no lock, and a dead tab leaves no sign. So the newest node with an id wins. */
import type { Store } from "./platform.js";

export function openLocalStore(id: string, onTakenOver: () => void): Store {
  const keyOf = (name: string): string => `driftlock/${id}/${name}`;
  const token = crypto.getRandomValues(new Uint32Array(2)).join();
  const isOwned = (): boolean => localStorage.getItem(keyOf("owner")) === token;
  const watch = (): void => {
    if (!isOwned()) onTakenOver();
  };
  localStorage.setItem(keyOf("owner"), token);
  addEventListener("storage", watch);
  return {
    load: (name) => localStorage.getItem(keyOf(name)) ?? undefined,
    save: (name, text) => localStorage.setItem(keyOf(name), text),
    remove: (name) => localStorage.removeItem(keyOf(name)),
    assertOwned: () => {
      if (isOwned()) return;
      onTakenOver();
      throw new Error(`driftlock: another node has taken the id "${id}"`);
    },
    close: () => removeEventListener("storage", watch),
  };
}
