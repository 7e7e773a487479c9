/** The board's flash. It outlives a boot. */
import { toBytes } from "./format.js";
import { apiObject, unemulatedMembers } from "./not-emulated.js";
import type { Realm } from "./realm.js";

const NAME_LENGTH_MAX = 28;
const HEADER_BYTES = 32;
/** Espruino ends the name of each chunk of an opened file with its number. Here there is one. */
const STREAM_MARK = "\x01";
const UNEMULATED = unemulatedMembers("Storage");

const fileName = (name: unknown): string => String(name).slice(0, NAME_LENGTH_MAX);

/** Espruino's JSON also takes `\xNN`. */
function toStandardJson(text: string): string {
  return text.replace(/\\(x|[^x])/g, (pair, letter) => (letter === "x" ? "\\u00" : pair));
}

export class Storage {
  /** Writes and erasures that changed the flash. */
  flashWrites = 0;

  constructor(
    readonly files: Map<string, string>,
    private readonly capacityBytes: number,
  ) {}

  module(realm: Realm): object {
    const { JSON: json } = realm.builtIns;
    const read = (name: unknown, offset = 0, length = 0): string | undefined =>
      this.files.get(fileName(name))?.slice(offset, length > 0 ? offset + length : undefined);
    return apiObject(UNEMULATED, {
      read,
      readJSON: (name: unknown, noExceptions?: boolean): unknown => {
        const text = read(name);
        try {
          return text === undefined ? undefined : json.parse(toStandardJson(text));
        } catch (error) {
          if (noExceptions) return undefined;
          throw error;
        }
      },
      write: (name: unknown, data: unknown, offset = 0, size = 0): boolean => {
        const isJson = typeof data === "object" && !("length" in Object(data));
        const bytes = isJson ? json.stringify(data) : toBytes(data);
        const whole = offset > 0 ? (read(name) ?? "") : "\xff".repeat(size);
        if (offset > 0 && offset + bytes.length > whole.length) {
          throw new Error("Too much data for file size");
        }
        return this.write(
          name,
          whole.slice(0, offset) + bytes + whole.slice(offset + bytes.length),
        );
      },
      writeJSON: (name: unknown, data: unknown): boolean => this.write(name, json.stringify(data)),
      erase: (name: unknown): void => this.erase(name),
      open: (name: unknown, mode: unknown): object => realm.object(this.open(name, mode)),
      list: (pattern?: string | RegExp, { sf }: { sf?: boolean } = {}): string[] => {
        const names = [...this.files.keys()]
          .filter((name) => sf === undefined || sf === name.endsWith(STREAM_MARK))
          .map((name) => (sf ? name.slice(0, -1) : name));
        return realm.array(names.filter((name) => name.match(pattern ?? "")));
      },
      getFree: (): number => this.freeBytes(),
      // Nothing here fragments.
      getStats: (): object =>
        realm.object({
          totalBytes: this.capacityBytes,
          freeBytes: this.freeBytes(),
          fileBytes: this.capacityBytes - this.freeBytes(),
          fileCount: this.files.size,
          trashBytes: 0,
          trashCount: 0,
        }),
      compact: (): void => {},
    });
  }

  private open(name: unknown, mode: unknown): object {
    if (mode !== "r" && mode !== "w" && mode !== "a") {
      throw new Error(`Invalid mode ${JSON.stringify(mode)}`);
    }
    const key = fileName(name).slice(0, NAME_LENGTH_MAX - 1) + STREAM_MARK;
    const contents = (): string => this.files.get(key) ?? "";
    let offset = 0;
    const read = (length: number): string | undefined => {
      if (mode !== "r") throw new Error("Can't read in this mode");
      const bytes = contents().slice(offset, offset + Math.max(length, 0));
      offset += bytes.length;
      return bytes || undefined;
    };
    if (mode === "w") this.erase(key);
    return {
      read,
      readLine: () => read((contents().indexOf("\n", offset) + 1 || Infinity) - offset),
      getLength: () => contents().length,
      erase: () => this.erase(key),
      write: (data: unknown): void => {
        if (mode === "r") throw new Error("Can't write in this mode");
        if (data !== "") this.write(key, contents() + String(data));
      },
    };
  }

  private erase(name: unknown): void {
    if (this.files.delete(fileName(name))) this.flashWrites++;
  }

  private write(name: unknown, bytes: string): boolean {
    const old = this.files.get(fileName(name));
    if (bytes === old) return true;
    if (bytes === "") throw new Error("Can't create zero length file");
    if (bytes.length - (old?.length ?? -HEADER_BYTES) > this.freeBytes()) {
      throw new Error("Unable to find or create file");
    }
    this.files.set(fileName(name), bytes);
    this.flashWrites++;
    return true;
  }

  private freeBytes(): number {
    let freeBytes = this.capacityBytes;
    for (const bytes of this.files.values()) freeBytes -= HEADER_BYTES + bytes.length;
    return freeBytes;
  }
}
