/**
 * The console and upload code of the `espruino` package. It keeps one connection in its globals,
 * so each board gets a context of its own. That has no `require` and no `fetch`: the package's
 * downloads and Bluetooth scans are neither loaded nor possible.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createContext, runInContext } from "node:vm";
import { packagePath } from "../../package-path.js";

export const TOOLS_FOLDER = packagePath("dist", "espruino-tools");
export const TOOLS_SCRIPTS = ["core/utils.js", "core/serial.js"];

export interface Tools {
  Serial: {
    connection: {
      chunkSize: number;
      writeLowLevel(text: string): Promise<void>;
      rxDataHandler(bytes: ArrayBuffer): void;
      openHandler(): void;
      write(text: string): Promise<void>;
      on(event: "data", listener: (text: string) => void): void;
    };
  };
  Utils: {
    /** One statement to a line, each storing the next part of the file. */
    getUploadFileCode(name: string, text: string): string;
    stringToArrayBuffer(text: string): ArrayBuffer;
    versionToFloat(version: string): number;
  };
}

export function loadTools(): Tools {
  // It logs all that it sends, passwords included.
  const silent = (): void => {};
  const Espruino = { Core: {} };
  const context = createContext({ Espruino, setTimeout, console: { log: silent, warn: silent } });
  for (const name of TOOLS_SCRIPTS) {
    runInContext(readFileSync(join(TOOLS_FOLDER, name), "utf8"), context, name);
  }
  return Espruino.Core as Tools;
}
