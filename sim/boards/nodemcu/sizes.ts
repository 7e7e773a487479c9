/**
 * What things take of a real NodeMCU's heap. docs/internals/calibration.md says how these were
 * checked.
 */

/** Free at the prompt, by NodeMCU's manual. Lua's own state is already paid for. */
export const HEAP_BYTES = 44 * 1024;

/** Of NodeMCU's Lua 5.1, whose values are packed. */
export const BYTES = {
  value: 12,
  pointer: 4,
  instruction: 4,
  string: 16 + 1,
  table: 32,
  node: 32,
  closure: 20,
  upvalue: 24,
  proto: 72,
  local: 12,
  thread: 112,
  frame: 24,
};

/** The SDK's allocator is taken to add 8 bytes to a block, and to round it up to 8. */
export function blockBytes(bytes: number): number {
  return bytes === 0 ? 0 : 8 + Math.ceil(bytes / 8) * 8;
}

/** The size of a vector that has doubled from `first` until it holds `count`. */
export function doubledTo(count: number, first = 1): number {
  let size = first;
  while (size < count) size *= 2;
  return count === 0 ? 0 : size;
}

/** An estimate of the firmware's client, and of lwIP's records of its socket. */
export const CONNECTION_BYTES = 512;

/** In the client's queue: a record, and the bytes. */
export function queuedBytes(packetBytes: number): number {
  return blockBytes(28) + blockBytes(packetBytes);
}

/** In lwIP, on its way in or until it is acknowledged. The headers are an estimate. */
export function segmentBytes(packetBytes: number): number {
  return blockBytes(128 + packetBytes);
}
