/** groups.sqlite, on a worker thread. */
import { migrateRows } from "../services/witness/migration.js";
import { RowFile } from "../sqlite/row-file.js";
import { serveCalls } from "../sqlite/serve-calls.js";

export class GroupFile extends RowFile {
  constructor() {
    super([migrateRows]);
  }
}

export default serveCalls(new GroupFile());
