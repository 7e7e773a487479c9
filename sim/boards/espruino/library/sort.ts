/** Espruino's quicksort. It is not stable, and scripts see the order of its ties and of its calls. */

type Compare = (a: unknown, b: unknown) => number;

/** A longer run looks at three items for its pivot. */
const SHORT_RUN_MAX = 10;

export function quickSort(items: unknown[], compareDefined: Compare): void {
  const compare: Compare = (a, b) => {
    if (a === undefined) return 1;
    return b === undefined ? -1 : compareDefined(a, b);
  };
  const runs = [[0, items.length]];
  for (let run; (run = runs.pop()); ) {
    const [start, end] = run;
    if (end - start < 2) continue;
    if (end - start > SHORT_RUN_MAX) {
      const chosen = pivotIndex(items, start, end, compare);
      [items[start], items[chosen]] = [items[chosen], items[start]];
    }
    const pivot = items[start];
    let split = start;
    let hasSmaller = false;
    for (let index = start + 1; index < end; index++) {
      const order = compare(items[index], pivot);
      if (!(order <= 0)) continue;
      hasSmaller ||= order < 0;
      items[split++] = items[index];
      items[index] = items[split];
      items[split] = pivot;
    }
    if (hasSmaller) runs.push([start, split]);
    runs.push([split + 1, end]);
  }
}

function pivotIndex(items: unknown[], start: number, end: number, compare: Compare): number {
  const [middle, last] = [start + ((end - start) >> 1), end - 1];
  const [firstRises, lastRises, allRises] = [
    [start, middle],
    [middle, last],
    [start, last],
  ].map(([a, b]) => {
    const order = compare(items[a], items[b]);
    return { isUp: order <= 0, isDown: !(order < 0) };
  });
  if ((firstRises.isUp && lastRises.isUp) || (allRises.isUp && lastRises.isDown)) return middle;
  if ((firstRises.isDown && allRises.isUp) || (lastRises.isDown && allRises.isDown)) return last;
  return start;
}
