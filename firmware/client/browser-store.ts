/**
 * localStorage has no lock, and a dead tab leaves no sign. So the newest node with an id wins.
 *
 * It also reaches the disk seconds late, so a crash can take back a Lamport mark that stamps have
 * relied on, and leave no trace. A page therefore goes on with the stored life only if the last node
 * was still writing after this page had begun to load, as in a reload: no crash fits in between.
 */
import { NO_STAMP, raiseLamport, resumeLamport } from "../core/order/lamport.js";
import { createOrder } from "../core/order/order.js";
import type { OrderPort } from "../core/order/port.js";
import { ORDER_TOOLS } from "./order.js";
import type { Store } from "./platform.js";

/** The two clocks that date the start of the page are both coarse. No browser restarts this quickly. */
const DATING_SLACK_MS = 20;
/** As far as a board's reboot may skip. */
const SKIP_MAX = 1e6;

export function openLocalStore(id: string, onTakenOver: () => void): Store {
  const keyOf = (name: string): string => `driftlock/${id}/${name}`;
  const token = crypto.getRandomValues(new Uint32Array(2)).join();
  const isOwned = (): boolean => localStorage.getItem(keyOf("owner")) === token;
  const watch = (): void => {
    if (!isOwned()) onTakenOver();
  };
  const noteAlive = (): void => {
    if (isOwned()) localStorage.setItem(keyOf("alive"), String(Date.now()));
  };
  const store: Store = {
    load: (name) => localStorage.getItem(keyOf(name)) ?? undefined,
    save: (name, text) => localStorage.setItem(keyOf(name), text),
    remove: (name) => localStorage.removeItem(keyOf(name)),
    assertOwned: () => {
      if (isOwned()) return;
      onTakenOver();
      throw new Error(`driftlock: another node has taken the id "${id}"`);
    },
    close: () => {
      removeEventListener("storage", watch);
      removeEventListener("pagehide", noteAlive);
      noteAlive();
    },
  };

  const unseenMs = Date.now() - (Number(store.load("alive")) || 0);
  if (unseenMs < 0 || unseenMs > performance.now() + DATING_SLACK_MS) beginLife(store, unseenMs);
  localStorage.setItem(keyOf("owner"), token);
  noteAlive();
  addEventListener("storage", watch);
  addEventListener("pagehide", noteAlive);
  return store;
}

/**
 * The new life keeps the stamps apart from any that were lost. The skip mostly puts them later too:
 * a lost page started from this same mark, but sooner, and so skipped less.
 */
function beginLife({ load, save }: Store, unseenMs: number): void {
  // The counter uses no more of its port than this.
  const port: Partial<OrderPort> = { ...ORDER_TOOLS, load, save };
  const counter = createOrder(port as OrderPort);
  resumeLamport(counter);
  if (counter.mark === NO_STAMP) return;
  counter.life = ORDER_TOOLS.drawLife();
  raiseLamport(counter, counter.mark + 1 + (Math.abs(unseenMs) % SKIP_MAX));
}
