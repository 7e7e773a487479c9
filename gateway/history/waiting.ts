/** What waits in memory for the next write, by board. One board cannot crowd the others out. */
export class Waiting<Item> {
  readonly byId = new Map<string, Item[]>();
  readonly #itemsPerBoardMax: number;
  readonly #itemsMax: number;
  #itemCount = 0;

  constructor(itemsPerBoardMax: number, itemsMax: number) {
    this.#itemsPerBoardMax = itemsPerBoardMax;
    this.#itemsMax = itemsMax;
  }

  /** False if there is no room. */
  add(id: string, items: Item[]): boolean {
    const held = this.of(id);
    if (held.length >= this.#itemsPerBoardMax || this.#itemCount >= this.#itemsMax) return false;
    this.#itemCount += items.length;
    held.push(...items);
    this.byId.set(id, held);
    return true;
  }

  of(id: string): Item[] {
    return this.byId.get(id) ?? [];
  }

  clear(): void {
    this.byId.clear();
    this.#itemCount = 0;
  }
}
