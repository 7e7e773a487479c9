import { Duplex } from "node:stream";

/** The MQTT bytes of a TCP or TLS socket, or of a WebSocket. */
export type ClientSocket = Duplex & { remoteAddress?: string };

/** Given no error, Node makes one for each waiting write. */
const DISCARDED = new Error("The connection closed with data unsent");

/**
 * Takes a socket's bytes as they come, and outlives it until they have been read. A client that
 * closes with messages on their way to it resets the connection, and Node would then discard what
 * the broker had yet to parse.
 */
export class ReadAhead extends Duplex {
  /** The client has gone, so what is left to read is all that there will be. */
  isSocketOver = false;
  readonly #socket: ClientSocket;
  #bytesMax: number;

  constructor(socket: ClientSocket, bytesMax: number) {
    super();
    this.#socket = socket;
    this.#bytesMax = bytesMax;
    // A client takes the broker's hanging up to mean that all was read.
    socket.allowHalfOpen = true;
    ignoreWriteErrors(socket);
    socket.on("data", (chunk: Buffer) => {
      this.push(chunk);
      if (this.readableLength >= this.#bytesMax) socket.pause();
    });
    for (const event of ["end", "error", "close"]) socket.on(event, () => this.#finish());
  }

  widen(bytesMax: number): void {
    this.#bytesMax = bytesMax;
    this.#socket.resume();
  }

  override _read(): void {
    this.#socket.resume();
  }

  override _writev(writes: { chunk: Buffer }[], done: () => void): void {
    if (this.#socket.writable) this.#socket.write(Buffer.concat(writes.map(({ chunk }) => chunk)));
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#socket.destroy(this.#socket.writableLength > 0 ? DISCARDED : undefined);
    done(error);
  }

  #finish(): void {
    if (this.isSocketOver) return;
    this.isSocketOver = true;
    const rest: Buffer | null = this.#socket.removeAllListeners("data").read();
    if (rest !== null) this.push(rest);
    this.push(null);
  }
}

/** A failed write would destroy the socket with its input unread. Reading finds the same fault. */
export function ignoreWriteErrors(socket: Duplex): void {
  const { _write: write, _writev: writev } = socket;
  socket._write = (chunk, encoding, done) => write.call(socket, chunk, encoding, () => done());
  if (writev) socket._writev = (writes, done) => writev.call(socket, writes, () => done());
}
