import { closeSync, openSync, writeFileSync } from "node:fs";
import type { LogRecord } from "../result.js";

const BATCH_CHARACTERS = 65_536;

/** JSON Lines. A run never yields, so a stream would hold the whole log in memory. */
export class LogFile {
  private readonly descriptor: number;
  private batch = "";

  constructor(path: string) {
    this.descriptor = openSync(path, "w");
  }

  write(record: LogRecord): void {
    this.batch += `${JSON.stringify(record)}\n`;
    if (this.batch.length >= BATCH_CHARACTERS) this.flush();
  }

  close(): void {
    this.flush();
    closeSync(this.descriptor);
  }

  private flush(): void {
    writeFileSync(this.descriptor, this.batch);
    this.batch = "";
  }
}
