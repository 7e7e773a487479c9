/**
 * Espruino's file system. Each file is a header and its bytes, placed after the last. Erasing only
 * marks a file, and its room comes back when Storage is compacted.
 *
 * A rewrite marks the old copy, writes a header and then the bytes, and the power may go anywhere in
 * that. A header's size, which is one word, and a compaction are done whole or not at all: on a board,
 * a cut in either can cost all of Storage.
 */

export const HEADER_BYTES = 32;
export const ERASED = "\xff";
const ALIGNMENT_BYTES = 4;
const SIZE_BYTES = 4;
const MARK_BYTES = 4;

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
  /** The wear so far, which counts headers and what compactions copy. */
  writtenBytes = 0;
  erasedPages = 0;
  /** Asked before each change. A number is the share of its bytes that are written before the power goes. */
  tearsWrite: (() => number | undefined) | undefined;
  /** Called after a compaction, with the files that it moved: those behind an erased one. */
  onCompact: ((moved: string[]) => void) | undefined;
  /** The files that are chunks of a `StorageFile`. */
  readonly chunks = new Set<string>();
  private trash = noTrash();
  /** What can still be written before the power has gone. */
  private poweredBytes = Infinity;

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

  powerOn(): void {
    this.poweredBytes = Infinity;
  }

  /** At offset 0 it makes a file of `size` bytes. Later offsets fill in what that left erased. */
  write(name: string, bytes: string, offset = 0, size = 0, isChunk = false): void {
    const length = size || bytes.length;
    if (length === 0) throw new Error("Can't create zero length file");
    const old = this.files.get(name);
    const isAlike = old?.length === length && this.chunks.has(name) === isChunk;
    if (offset === 0 && isAlike && old === bytes) return;
    const isNew = offset === 0 && !(isAlike && isErased(old));
    const firstBytes = isNew ? HEADER_BYTES + (old === undefined ? 0 : MARK_BYTES) : 0;
    if (!this.begin(firstBytes + bytes.length)) return;
    try {
      if (isNew) this.create(name, length, isChunk);
      if (this.poweredBytes > 0) this.fill(name, bytes, offset);
    } finally {
      this.finish();
    }
  }

  erase(name: string): boolean {
    if (!this.files.has(name) || !this.begin(MARK_BYTES)) return false;
    this.discard(name);
    this.flashWrites++;
    this.finish();
    return true;
  }

  eraseAll(): void {
    for (const name of this.files.keys()) this.erase(name);
    if (this.poweredBytes > 0) this.trash = noTrash();
  }

  compact(): void {
    if (this.trash.count === 0 || !this.begin(0)) return;
    this.closeGaps();
    this.finish();
  }

  /** Starts a change of so many bytes, unless the power has gone. */
  private begin(bytes: number): boolean {
    if (this.poweredBytes === 0) return false;
    this.poweredBytes = Math.floor((this.tearsWrite?.() ?? Infinity) * Math.max(bytes, 1));
    return true;
  }

  private finish(): void {
    if (this.poweredBytes < Infinity) this.poweredBytes = 0;
  }

  /** How many of these bytes reach the flash. */
  private spend(bytes: number): number {
    const written = Math.min(bytes, this.poweredBytes);
    this.poweredBytes -= written;
    this.writtenBytes += written;
    return written;
  }

  private fill(name: string, bytes: string, offset: number): void {
    const whole = this.files.get(name);
    const end = offset + bytes.length;
    if (whole === undefined) throw new Error("Unable to find or create file");
    if (end > whole.length) throw new Error("Too much data for file size");
    if (!isErased(whole.slice(offset, end))) {
      throw new Error("File already written with different data");
    }
    const written = bytes.slice(0, this.spend(bytes.length));
    this.files.set(name, whole.slice(0, offset) + written + whole.slice(offset + written.length));
    this.flashWrites++;
  }

  /** It starts at a page that begins with a header, which as a rule only the first does. */
  private closeGaps(): void {
    const { fileBytes, trashBytes } = this.stats();
    const moved = [...this.files.keys()].slice(this.trash.filesAhead);
    this.trash = noTrash();
    this.compactions++;
    this.writtenBytes += fileBytes;
    this.erasedPages += Math.ceil((fileBytes + trashBytes) / this.pageBytes);
    this.onCompact?.(moved);
  }

  /** The old copy goes first, so a rewrite that finds no room loses the file. */
  private create(name: string, length: number, isChunk: boolean): void {
    this.discard(name);
    const neededBytes = roomBytes(length);
    const fits = (): boolean => neededBytes <= this.stats().freeBytes;
    const canCompact = this.poweredBytes > 0 && this.trash.count > 0;
    if (!fits() && canCompact && neededBytes < this.hopedForBytes()) this.closeGaps();
    if (!fits()) return;
    const nameBytes = this.spend(HEADER_BYTES) - SIZE_BYTES;
    if (nameBytes < 0) return;
    // Zeros end a name, so one that is cut short runs on in erased bytes.
    const room = HEADER_BYTES - SIZE_BYTES;
    const cut = name.padEnd(room, "\0").slice(0, nameBytes).padEnd(room, ERASED);
    const stored = nameBytes === room ? name : cut;
    this.files.set(stored, ERASED.repeat(length));
    if (isChunk) this.chunks.add(stored);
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

  private discard(name: string): void {
    const old = this.files.get(name);
    if (old === undefined || this.spend(MARK_BYTES) === 0) return;
    this.trash.filesAhead = Math.min(this.trash.filesAhead, [...this.files.keys()].indexOf(name));
    this.trash.count++;
    this.trash.bytes += roomBytes(old.length);
    this.trash.contentBytes += old.length;
    this.chunks.delete(name);
    this.files.delete(name);
  }
}
