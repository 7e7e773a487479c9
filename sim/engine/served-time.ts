/**
 * The truth that clocks are judged by: each era's first time, carried on at every rate that the
 * gateway gave it. A jump within an era is not in it, and so breaks the boards' bounds.
 */

interface Stretch {
  fromMs: number;
  ratePpm: number;
  /** What the era had gained on true time by `fromMs`. */
  gainMs: number;
}

interface Era {
  originMs: number;
  stretches: Stretch[];
}

function gainAt({ fromMs, ratePpm, gainMs }: Stretch, trueMs: number): number {
  return gainMs + ((trueMs - fromMs) * ratePpm) / 1e6;
}

export class ServedTime {
  private readonly eras = new Map<number, Era>();

  /** Call it whenever the era or its rate may have changed. */
  record(trueMs: number, era: number, timeMs: number, ratePpm: number): void {
    const stretches = this.eras.get(era)?.stretches;
    const last = stretches?.at(-1);
    if (!stretches || !last) {
      const first = { fromMs: trueMs, ratePpm, gainMs: 0 };
      this.eras.set(era, { originMs: timeMs - trueMs, stretches: [first] });
    } else if (last.ratePpm !== ratePpm) {
      stretches.push({ fromMs: trueMs, ratePpm, gainMs: gainAt(last, trueMs) });
    }
  }

  /** An ended era runs on at its last rate. NaN for an era that never was. */
  timeMs(era: number, trueMs: number): number {
    const served = this.eras.get(era);
    return served ? served.originMs + (trueMs + gainAt(stretchAt(served, trueMs), trueMs)) : NaN;
  }

  ratePpm(era: number, trueMs: number): number {
    const served = this.eras.get(era);
    return served ? stretchAt(served, trueMs).ratePpm : 0;
  }
}

/** Nearly every question is about the present, so the search starts there. */
function stretchAt({ stretches }: Era, trueMs: number): Stretch {
  let index = stretches.length - 1;
  while (index > 0 && stretches[index].fromMs > trueMs) index--;
  return stretches[index];
}
