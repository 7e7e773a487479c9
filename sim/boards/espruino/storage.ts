/** The board's flash, which outlives a boot, and `require("Storage")`. */
import { FlashFiles } from "./flash-files.js";
import { toBytes } from "./format.js";
import { parseJson } from "./library/json-parse.js";
import { apiObject, unemulatedMembers } from "./not-emulated.js";
import type { Realm } from "./realm.js";
import { openFile } from "./storage-file.js";

const NAME_LENGTH_MAX = 28;
const UNEMULATED = unemulatedMembers("Storage");
const STRING_OR_KEY = /"((?:[^"\\]|\\.)*)"(:?)/g;
const BARE_KEY = /^([A-Za-z_$][\w$]{0,61}|0|[1-9]\d{0,8})$/;

const fileName = (name: unknown): string => String(name).slice(0, NAME_LENGTH_MAX);

/** `writeJSON` saves room by leaving the quotes off keys. */
export function toStoredJson(json: string): string {
  return json.replace(STRING_OR_KEY, (token, text, colon) =>
    colon && BARE_KEY.test(text) ? `${text}:` : token,
  );
}

/** For a `JSON.parse` that is to read what `writeJSON` stored. */
export function withQuotedKeys(text: string): string {
  return text.replace(/"(?:[^"\\]|\\.)*"|([\w$]+):/g, (token, key) => (key ? `"${key}":` : token));
}

export class Storage extends FlashFiles {
  module(realm: Realm): object {
    const { JSON: json, Uint8Array } = realm.builtIns;
    const read = (name: unknown, offset = 0, length = 0): string | undefined => {
      const start = Math.max(offset, 0);
      return this.files.get(fileName(name))?.slice(start, length > 0 ? start + length : undefined);
    };
    const write = (name: unknown, bytes: string, offset = 0, size = 0): boolean => {
      if (offset < 0 || size < 0) return false;
      this.write(fileName(name), bytes, Math.trunc(offset), Math.trunc(size));
      return true;
    };
    return apiObject(UNEMULATED, {
      read,
      readJSON: (name: unknown, noExceptions?: boolean): unknown => {
        const text = read(name);
        try {
          return text === undefined ? undefined : parseJson(realm.natives, text, true);
        } catch (error) {
          if (noExceptions) return undefined;
          throw error;
        }
      },
      readArrayBuffer: (name: unknown): ArrayBuffer | undefined => {
        const text = read(name);
        return text === undefined ? text : new Uint8Array(Buffer.from(text, "latin1")).buffer;
      },
      write: (name: unknown, data: unknown, offset?: number, size?: number): boolean =>
        typeof data === "object" && !("length" in Object(data))
          ? write(name, json.stringify(data))
          : write(name, toBytes(data), offset, size),
      writeJSON: (name: unknown, data: unknown) => write(name, toStoredJson(json.stringify(data))),
      erase: (name: unknown): void => void this.erase(fileName(name)),
      eraseAll: (): void => this.eraseAll(),
      // The chunk's number takes the name's last place.
      open: (name: unknown, mode: unknown): object =>
        realm.object(openFile(this, String(name).slice(0, NAME_LENGTH_MAX - 1), mode)),
      list: (pattern?: string | RegExp, { sf }: { sf?: boolean } = {}): string[] =>
        realm.array(this.list(sf).filter((name) => name.match(pattern ?? ""))),
      getFree: (): number => this.stats().freeBytes,
      getStats: (): object => realm.object(this.stats()),
      compact: (): void => this.compact(),
    });
  }

  /** An opened file is listed by its first chunk, which loses its number if only those are asked for. */
  private list(areChunks: boolean | undefined): string[] {
    return [...this.files.keys()].flatMap((name) => {
      // A torn header's name is listed up to its first zero, and cannot be opened by that.
      if (!this.chunks.has(name)) return areChunks ? [] : name.split("\0")[0];
      if (areChunks === false || !name.endsWith("\x01")) return [];
      return areChunks ? name.slice(0, -1) : name;
    });
  }
}
