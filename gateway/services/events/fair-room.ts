/** Room in a queue. Once it is half full, only a login with less than its share gets any more. */
export class FairRoom {
  readonly #bytesMax: number;
  readonly #bytesById = new Map<string, number>();
  #bytes = 0;

  constructor(bytesMax: number) {
    this.#bytesMax = bytesMax;
  }

  get bytes(): number {
    return this.#bytes;
  }

  claim(id: string, bytes: number): boolean {
    const held = this.#bytesById.get(id) ?? 0;
    const isOverShare = held * this.#bytesById.size >= this.#bytesMax / 2;
    if (this.#bytes >= this.#bytesMax / (isOverShare ? 2 : 1)) return false;
    this.#bytesById.set(id, held + bytes);
    this.#bytes += bytes;
    return true;
  }

  clear(): void {
    this.#bytesById.clear();
    this.#bytes = 0;
  }
}
