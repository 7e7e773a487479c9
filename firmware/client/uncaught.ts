/** Counts the uncaught errors that a program or a page outlives, for a lock whose holder they may have stopped. */

/** Returns the count so far. It starts to listen when it is first asked. */
export function uncaughtCounter(listen: (onError: () => void) => void): () => number {
  let count: number | undefined;
  return () => {
    if (count === undefined) {
      count = 0;
      listen(() => void (count = (count ?? 0) + 1));
    }
    return count;
  };
}
