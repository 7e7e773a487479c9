/** Keeps the items of the lowest rank that fit a number of bytes, out of a stream of any length. */

export class Shortlist<Item> {
  /** Every item that ranks below this is kept, and no other. */
  cutoff = Infinity;
  private entries: { item: Item; rank: number; bytes: number }[] = [];
  private bytes = 0;

  constructor(private readonly bytesMax: number) {}

  add(item: Item, rank: number, bytes: number): void {
    if (rank >= this.cutoff) return;
    this.entries.push({ item, rank, bytes });
    this.bytes += bytes;
    if (this.bytes > 2 * this.bytesMax) this.trim();
  }

  /** In no set order. */
  finish(): Item[] {
    this.trim();
    return this.entries.map(({ item }) => item);
  }

  private trim(): void {
    let bytesLeft = this.bytesMax;
    const sorted = this.entries.sort((a, b) => a.rank - b.rank);
    this.cutoff = sorted.find(({ bytes }) => (bytesLeft -= bytes) < 0)?.rank ?? this.cutoff;
    this.entries = sorted.filter(({ rank }) => rank < this.cutoff);
    this.bytes = this.entries.reduce((sum, { bytes }) => sum + bytes, 0);
  }
}
