/** A figure over a run, in slots of one length. */
export interface Series {
  slotMs: number;
  values: (number | null)[];
}

/** A slot keeps its highest value. Those skipped since the last repeat it. */
export function raise({ slotMs, values }: Series, atMs: number, value: number | null): void {
  const slot = Math.floor(atMs / slotMs);
  while (values.length < slot) values.push(values.at(-1) ?? null);
  const known = values[slot] ?? null;
  values[slot] = known === null ? value : Math.max(known, value ?? 0);
}
