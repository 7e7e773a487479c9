const LENGTH_BYTES_MAX = 4;
const MORE_LENGTH_FOLLOWS = 0x80;

/**
 * Follows MQTT's fixed headers through a byte stream, so that a long packet is refused from its
 * header. Aedes would buffer all of it first, even from a stranger.
 */
export class PacketSizeGuard {
  /** Those whose last byte it has admitted. */
  packetCount = 0;
  readonly #laterBytesMax: number;
  #bytesMax: number;
  #headerBytes = 0;
  #declaredBytes = 0;
  #unreadBodyBytes = 0;

  /** Both limit a packet's body. The first packet is the login. */
  constructor(firstBytesMax: number, laterBytesMax: number) {
    this.#bytesMax = firstBytesMax;
    this.#laterBytesMax = laterBytesMax;
  }

  /**
   * How many of the chunk's bytes it has followed: all, or those of `packetsMax` packets. After
   * undefined, the connection must end.
   */
  admit(chunk: Uint8Array, packetsMax = Infinity): number | undefined {
    const lastCount = this.packetCount + packetsMax;
    let offset = 0;
    while (offset < chunk.length && this.packetCount < lastCount) {
      if (this.#unreadBodyBytes > 0) {
        const skipped = Math.min(this.#unreadBodyBytes, chunk.length - offset);
        this.#unreadBodyBytes -= skipped;
        offset += skipped;
      } else if (!this.#admitsHeaderByte(chunk[offset++])) {
        return undefined;
      }
      if (this.#headerBytes === 0 && this.#unreadBodyBytes === 0) this.packetCount += 1;
    }
    return offset;
  }

  #admitsHeaderByte(byte: number): boolean {
    // One byte of type, then the length in groups of 7 bits, lowest first.
    const lengthBytes = this.#headerBytes++;
    if (lengthBytes === 0) return true;
    this.#declaredBytes += (byte % MORE_LENGTH_FOLLOWS) * 128 ** (lengthBytes - 1);
    if (this.#declaredBytes > this.#bytesMax) return false;
    if (byte >= MORE_LENGTH_FOLLOWS) return lengthBytes < LENGTH_BYTES_MAX;
    this.#unreadBodyBytes = this.#declaredBytes;
    this.#headerBytes = 0;
    this.#declaredBytes = 0;
    this.#bytesMax = this.#laterBytesMax;
    return true;
  }
}
