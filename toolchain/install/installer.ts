/** The script that `driftlock build` writes. It runs as a file, or pasted into a console. */
import { crc32 } from "node:zlib";
import { parseScript } from "../syntax-tree.js";

export interface StorageFile {
  name: string;
  /** ASCII. */
  text: string;
}

/** A pasted line is held about three times over while it runs: some 200 variables on an ESP8266. */
const CHUNK_BYTES = 512;

export const STORAGE = 'require("Storage")';

/** The one global that the installer makes, and then deletes. */
const IS_STALE = "driftlockStale";

/** One statement to a line: a console runs each as it arrives, and then frees its text. */
export function installerScript(files: StorageFile[], appCode: string): string {
  const appLines = parseScript(appCode).body.map(({ start, end }) => appCode.slice(start, end));
  const lines = [...files.flatMap(installLines), `delete ${IS_STALE};`, ...appLines];
  // With echo on, a console would print the passwords and keep each line in its history.
  return ["echo(0);", ...lines, "echo(1);", ""].join("\n");
}

function installLines({ name, text }: StorageFile): string[] {
  const file = JSON.stringify(name);
  const differs = `E.CRC32(${STORAGE}.read(${file})||"")!=${crc32(text)}`;
  const lines = [`${IS_STALE}=${differs};`];
  for (let offset = 0; offset < text.length; offset += CHUNK_BYTES) {
    const chunk = JSON.stringify(text.slice(offset, offset + CHUNK_BYTES));
    lines.push(`if(${IS_STALE})${STORAGE}.write(${file},${chunk},${offset},${text.length});`);
  }
  const failure = JSON.stringify(`driftlock: could not store ${name}. Is Storage full?`);
  return [...lines, `if(${IS_STALE}&&${differs})throw new Error(${failure});`];
}
