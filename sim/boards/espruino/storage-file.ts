/** What `Storage.open` gives: a run of files of one size, whose names end in their number. */
import { ERASED, type FlashFiles, HEADER_BYTES } from "./flash-files.js";

const CHUNKS_MAX = 255;
const CHUNK_ROOM_BYTES_MAX = 4096;

export function openFile(flash: FlashFiles, name: string, openedAs: unknown): object {
  if (openedAs !== "r" && openedAs !== "w" && openedAs !== "a") {
    throw new Error(`Invalid mode ${JSON.stringify(openedAs)}`);
  }
  const chunkBytes = Math.min(flash.pageBytes, CHUNK_ROOM_BYTES_MAX) - HEADER_BYTES;
  const chunkName = (index: number): string => name + String.fromCharCode(index + 1);
  let mode: string | undefined = openedAs;
  let position = 0;

  /** What a chunk holds from `at` on. The first erased byte ends the file. */
  const textAt = (at: number): string => {
    const chunk = flash.files.get(chunkName(Math.floor(at / chunkBytes))) ?? "";
    const end = chunk.indexOf(ERASED, at % chunkBytes);
    return chunk.slice(at % chunkBytes, end < 0 ? undefined : end);
  };
  const getLength = (): number => {
    let length = 0;
    for (let text = textAt(0); text; text = textAt(length)) length += text.length;
    return length;
  };
  const read = (length: number, isLine = false): string | undefined => {
    if (mode !== "r") throw new Error("Can't read in this mode");
    let bytes = "";
    while (bytes.length < length && !(isLine && bytes.endsWith("\n"))) {
      const text = textAt(position).slice(0, length - bytes.length);
      if (!text) break;
      const part = text.slice(0, (isLine && text.indexOf("\n") + 1) || undefined);
      bytes += part;
      position += part.length;
    }
    return bytes || undefined;
  };
  const eraseChunks = (): void => {
    for (let index = 0; flash.erase(chunkName(index)); index++);
  };
  const startChunk = (bytes: string): void => {
    const index = Math.floor(position / chunkBytes);
    if (index === CHUNKS_MAX) throw new Error("File too big!");
    // If this throws, the file takes no more writes.
    mode = undefined;
    flash.write(chunkName(index), bytes, 0, chunkBytes, true);
    mode = openedAs;
    position += bytes.length;
  };
  const write = (data: unknown): void => {
    if (mode !== "w" && mode !== "a") throw new Error("Can't write in this mode");
    const bytes = String(data);
    if (bytes === "") return;
    const current = chunkName(Math.floor(position / chunkBytes));
    if (!flash.files.has(current)) return startChunk(bytes);
    const offset = position % chunkBytes;
    const part = bytes.slice(0, chunkBytes - offset);
    flash.write(current, part, offset, chunkBytes, true);
    position += part.length;
    if (offset + part.length === chunkBytes) startChunk(bytes.slice(part.length));
  };

  if (mode === "w") eraseChunks();
  if (mode === "a") position = getLength();
  return {
    read: (length: number) => read(Math.trunc(length)),
    readLine: () => read(Infinity, true),
    getLength,
    write,
    erase: () => {
      eraseChunks();
      mode = undefined;
    },
  };
}
