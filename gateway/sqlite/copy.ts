import type Database from "libsql";

/** Writes a copy of one instant, which needs no journal. */
export function copyDatabase(database: Database.Database, path: string): void {
  database.exec(`VACUUM INTO '${path.replaceAll("'", "''")}'`);
}

export function isLockedOut(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "SQLITE_BUSY";
}
