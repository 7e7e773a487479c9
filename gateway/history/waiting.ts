import { FairRoom } from "../services/events/fair-room.js";

/** What waits in memory for the next write, by board. One board cannot crowd the others out. */
export class Waiting<Item> {
  readonly byId = new Map<string, Item[]>();
  readonly #itemsPerBoardMax: number;
  readonly #itemsMax: number;
  readonly #room: FairRoom;

  /** Past `itemsMax` in all, only a board with less than its share gets more, up to as many again. */
  constructor(itemsPerBoardMax: number, itemsMax: number) {
    this.#itemsPerBoardMax = itemsPerBoardMax;
    this.#itemsMax = itemsMax;
    this.#room = new FairRoom(2 * itemsMax);
  }

  get isHalfFull(): boolean {
    return this.#room.used >= this.#itemsMax / 2;
  }

  /** False if there is no room. */
  add(id: string, items: Item[]): boolean {
    const held = this.of(id);
    if (held.length >= this.#itemsPerBoardMax || !this.#room.claim(id, items.length)) return false;
    held.push(...items);
    this.byId.set(id, held);
    return true;
  }

  of(id: string): Item[] {
    return this.byId.get(id) ?? [];
  }

  clear(): void {
    this.byId.clear();
    this.#room.clear();
  }
}
