/**
 * Room in a queue, in bytes or in items. Once it is half full, only a login with less than its share
 * gets any more.
 */
export class FairRoom {
  readonly #sizeMax: number;
  readonly #usedById = new Map<string, number>();
  #used = 0;

  constructor(sizeMax: number) {
    this.#sizeMax = sizeMax;
  }

  get used(): number {
    return this.#used;
  }

  claim(id: string, size: number): boolean {
    const held = this.#usedById.get(id) ?? 0;
    const isOverShare = held * this.#usedById.size >= this.#sizeMax / 2;
    if (this.#used >= this.#sizeMax / (isOverShare ? 2 : 1)) return false;
    this.#usedById.set(id, held + size);
    this.#used += size;
    return true;
  }

  clear(): void {
    this.#usedById.clear();
    this.#used = 0;
  }
}
