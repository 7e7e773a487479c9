/** Runs a job once a period, and lets the sockets be read at each `yield`. Returns its stop. */
export function repeatInSteps(periodMs: number, job: () => Generator<void>): () => void {
  let pause: NodeJS.Immediate | undefined;

  function advance(steps: Generator<void>): void {
    pause = steps.next().done ? undefined : setImmediate(advance, steps);
  }

  const timer = setInterval(() => pause ?? advance(job()), periodMs);
  return () => {
    clearInterval(timer);
    clearImmediate(pause);
  };
}
