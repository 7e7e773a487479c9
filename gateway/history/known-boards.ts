import { BOARDS_MAX } from "../services/fleet/fleet.js";
import type { NodeRow } from "../services/fleet/node-row.js";
import type { OwnedFile } from "../sqlite/owned-file.js";
import { sealJson, unsealJson } from "../sqlite/checked.js";

export const BOARDS_SCHEMA =
  "CREATE TABLE boards (id TEXT PRIMARY KEY, data BLOB NOT NULL) WITHOUT ROWID;";

/** Every row changes at each request. Saving them all each time would outweigh the samples. */
export const UPDATES_PER_WRITE_MAX = 500;

/** Each board's last row. New boards are saved at the next write, and the others take turns. */
export class KnownBoards {
  readonly #file: OwnedFile;
  readonly #savedIds = new Set<string>();
  /** Undefined for a board that is to be forgotten. */
  readonly #unsaved = new Map<string, NodeRow | undefined>();
  /** Turns go in the key's order, so that one write touches few pages. */
  #lastUpdatedId = "";

  constructor(file: OwnedFile) {
    this.#file = file;
  }

  load(): NodeRow[] {
    const stored = this.#file.select<[Buffer]>("SELECT data FROM boards");
    const rows = stored.map(([data]) => unsealJson<NodeRow>(data));
    for (const { id } of rows) this.#savedIds.add(id);
    // Only a gateway that took the file over late can have left more than a fleet holds.
    rows.sort((one, other) => other.lastHeardMs - one.lastHeardMs);
    for (const { id } of rows.splice(BOARDS_MAX)) this.forget(id);
    return rows;
  }

  note(row: NodeRow): void {
    this.#unsaved.set(row.id, row);
  }

  forget(id: string): void {
    if (this.#savedIds.has(id)) this.#unsaved.set(id, undefined);
    else this.#unsaved.delete(id);
  }

  /** Call it in a transaction, and call its result once that has reached the disk. */
  save(updatesMax: number): () => void {
    const ids = [...this.#unsaved.keys()].sort();
    const isUpdate = (id: string): boolean =>
      this.#savedIds.has(id) && this.#unsaved.get(id) !== undefined;
    const updates = [
      ...ids.filter((id) => isUpdate(id) && id > this.#lastUpdatedId),
      ...ids.filter((id) => isUpdate(id) && id <= this.#lastUpdatedId),
    ].slice(0, updatesMax);
    const chosen = [...ids.filter((id) => !isUpdate(id)), ...updates];

    const replace = this.#file.prepare("REPLACE INTO boards VALUES (?, ?)");
    const remove = this.#file.prepare("DELETE FROM boards WHERE id = ?");
    for (const id of chosen) {
      const row = this.#unsaved.get(id);
      if (row === undefined) remove.run([id]);
      else replace.run(id, sealJson(row));
    }
    return () => {
      this.#lastUpdatedId = updates.at(-1) ?? "";
      for (const id of chosen) {
        this.#savedIds[this.#unsaved.get(id) === undefined ? "delete" : "add"](id);
        this.#unsaved.delete(id);
      }
    };
  }
}
