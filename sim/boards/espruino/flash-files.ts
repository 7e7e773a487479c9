/**
 * Espruino's file system. Each file is a header and its bytes, placed after the last. Erasing only
 * marks a file, and its room comes back when Storage is compacted.
 */

export const HEADER_BYTES = 32;
export const ERASED = "\xff";
const ALIGNMENT_BYTES = 4;

const roomBytes = (length: number): number =>
  HEADER_BYTES + Math.ceil(length / ALIGNMENT_BYTES) * ALIGNMENT_BYTES;
const isErased = (bytes: string): boolean => !/[^\xff]/.test(bytes);

/** `filesAhead` lie before the first erased file. */
const noTrash = (): Record<"count" | "bytes" | "contentBytes" | "filesAhead", number> => ({
  count: 0,
  bytes: 0,
  contentBytes: 0,
  filesAhead: Infinity,
});

export interface FlashStats {
  totalBytes: number;
  freeBytes: number;
  fileBytes: number;
  fileCount: number;
  trashBytes: number;
  trashCount: number;
}

export class FlashFiles {
  /** Writes and erasures that changed the flash. */
  flashWrites = 0;
  compactions = 0;
  /** Called after a compaction, with the files that it moved: those behind an erased one. */
  onCompact: ((moved: string[]) => void) | undefined;
  /** The files that are chunks of a `StorageFile`. */
  readonly chunks = new Set<string>();
  private trash = noTrash();

  /** `files` are in the order in which they lie. */
  constructor(
    readonly files: Map<string, string>,
    private readonly capacityBytes: number,
    readonly pageBytes = 4096,
  ) {}

  stats(): FlashStats {
    const { capacityBytes, files, trash } = this;
    let fileBytes = 0;
    for (const bytes of files.values()) fileBytes += roomBytes(bytes.length);
    return {
      totalBytes: capacityBytes,
      freeBytes: capacityBytes - fileBytes - trash.bytes,
      fileBytes,
      fileCount: files.size,
      trashBytes: trash.bytes,
      trashCount: trash.count,
    };
  }

  /** At offset 0 it makes a file of `size` bytes. Later offsets fill in what that left erased. */
  write(name: string, bytes: string, offset = 0, size = 0, isChunk = false): void {
    const length = size || bytes.length;
    if (length === 0) throw new Error("Can't create zero length file");
    if (offset === 0) {
      const old = this.files.get(name);
      const isAlike = old?.length === length && this.chunks.has(name) === isChunk;
      if (isAlike && old === bytes) return;
      if (!isAlike || !isErased(old)) this.create(name, length, isChunk);
    }
    const whole = this.files.get(name);
    const end = offset + bytes.length;
    if (whole === undefined) throw new Error("Unable to find or create file");
    if (end > whole.length) throw new Error("Too much data for file size");
    if (!isErased(whole.slice(offset, end))) {
      throw new Error("File already written with different data");
    }
    this.files.set(name, whole.slice(0, offset) + bytes + whole.slice(end));
    this.flashWrites++;
  }

  erase(name: string): boolean {
    const wasThere = this.discard(name);
    if (wasThere) this.flashWrites++;
    return wasThere;
  }

  eraseAll(): void {
    for (const name of this.files.keys()) this.erase(name);
    this.trash = noTrash();
  }

  compact(): void {
    if (this.trash.count === 0) return;
    const moved = [...this.files.keys()].slice(this.trash.filesAhead);
    this.trash = noTrash();
    this.compactions++;
    this.onCompact?.(moved);
  }

  /** The old copy goes first, so a rewrite that finds no room loses the file. */
  private create(name: string, length: number, isChunk: boolean): void {
    this.discard(name);
    const neededBytes = roomBytes(length);
    const fits = (): boolean => neededBytes <= this.stats().freeBytes;
    if (!fits() && neededBytes < this.hopedForBytes()) this.compact();
    if (!fits()) return;
    this.files.set(name, ERASED.repeat(length));
    if (isChunk) this.chunks.add(name);
  }

  /**
   * What Espruino expects of a compaction. It leaves out the old copies' headers, and adds the room
   * from each empty page to the end.
   */
  private hopedForBytes(): number {
    const { freeBytes } = this.stats();
    if (freeBytes < HEADER_BYTES) return this.trash.contentBytes;
    const pages = Math.ceil(freeBytes / this.pageBytes) - 1;
    return this.trash.contentBytes + freeBytes + (this.pageBytes * pages * (pages + 1)) / 2;
  }

  private discard(name: string): boolean {
    const old = this.files.get(name);
    if (old === undefined) return false;
    this.trash.filesAhead = Math.min(this.trash.filesAhead, [...this.files.keys()].indexOf(name));
    this.trash.count++;
    this.trash.bytes += roomBytes(old.length);
    this.trash.contentBytes += old.length;
    this.chunks.delete(name);
    return this.files.delete(name);
  }
}
