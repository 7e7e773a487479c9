/** `require("net")`: TCP clients. */
import type { Connection } from "../backend.js";
import type { Boot } from "./boot.js";
import { type Held, RECORD_VARIABLES } from "./memory/held.js";
import { apiObject, unemulatedMembers } from "./not-emulated.js";
import { listenersOf, setListeners } from "./realm.js";

type Address = string | { host: string; port: number };

const UNEMULATED = unemulatedMembers("net");

function parseAddress(address: Address): { host: string; port: number } {
  if (typeof address !== "string") return address;
  const match = /^(?:\w+:\/\/)?([^/]+?)(?::(\d+))?(?:\/.*)?$/.exec(address);
  if (!match) throw new Error(`Cannot connect to "${address}"`);
  return { host: match[1], port: Number(match[2] ?? 80) };
}

class Socket {
  /** What the script holds. */
  readonly handle: object;
  private readonly connection: Connection;
  private state: "opening" | "open" | "closed" = "opening";
  unsent = "";
  private isEnding = false;

  constructor(
    private readonly boot: Boot,
    address: Address,
    private readonly onClosed: () => void,
  ) {
    this.handle = boot.realm.object({
      write: (data: unknown) => this.write(data),
      end: (data?: unknown) => {
        if (data !== undefined) this.write(data);
        this.isEnding = true;
      },
    });
    const { host, port } = parseAddress(address);
    this.connection = boot.backend.connect(host, port, {
      opened: () => boot.post(() => this.open()),
      received: (bytes, onRead) => {
        const { readBytesMax } = boot.chip;
        for (let start = 0; start < bytes.length; start += readBytesMax) {
          const read = bytes.slice(start, start + readBytesMax);
          boot.post(() => {
            if (this.state !== "open") return;
            boot.memory.received(read);
            this.emit("data", read);
            if (start + readBytesMax >= bytes.length) onRead?.();
          });
        }
      },
      closed: (error) => boot.post(() => this.close(error)),
    });
  }

  flush(): void {
    if (this.state === "open" && this.unsent !== "") {
      this.connection.write(this.unsent);
      this.unsent = "";
      if (listenersOf(this.handle, "drain").length > 0) {
        this.boot.post(() => this.state === "open" && this.emit("drain", this.handle));
      }
    }
    if (this.isEnding && this.state !== "closed") {
      this.connection.end();
      this.markClosed();
      this.boot.post(() => this.emit("close", false));
    }
  }

  abandon(): void {
    this.connection.drop?.(this.unsent);
    this.connection.abandon();
  }

  private write(data: unknown): boolean {
    if (this.state === "closed") throw new Error("This socket is closed");
    const text = String(data);
    this.unsent += text;
    this.boot.memory.tookText(text.length);
    // Each piece that leaves is cut off by copying the rest.
    const restChars = this.unsent.length - this.boot.chip.readBytesMax;
    if (restChars > 0) this.boot.memory.needsText(restChars - text.length);
    // Espruino always asks the caller to wait for `drain`.
    return false;
  }

  private open(): void {
    if (this.state !== "opening") return;
    this.state = "open";
    this.emit("connect", this.handle);
  }

  private close(error?: string): void {
    if (this.state === "closed") return;
    this.connection.drop?.(this.unsent);
    this.markClosed();
    if (error !== undefined)
      this.emit("error", this.boot.realm.object({ code: -1, message: error }));
    this.emit("close", error !== undefined);
  }

  private markClosed(): void {
    this.state = "closed";
    this.onClosed();
  }

  private emit(event: string, value: unknown): void {
    for (const listener of listenersOf(this.handle, event)) listener.call(this.handle, value);
  }
}

export class Net {
  private sockets: Socket[] = [];

  constructor(private readonly boot: Boot) {}

  module(): object {
    return apiObject(UNEMULATED, {
      connect: (address: Address, onConnect?: () => void): object => {
        const socket: Socket = new Socket(this.boot, address, () => {
          this.sockets = this.sockets.filter((each) => each !== socket);
        });
        if (onConnect) setListeners(socket.handle, "connect", [onConnect]);
        this.sockets.push(socket);
        this.boot.memory.took(RECORD_VARIABLES.socket);
        return socket.handle;
      },
    });
  }

  held(): Held {
    const values: unknown[] = [];
    for (const { handle, unsent } of this.sockets) values.push(handle, unsent);
    return { variables: this.sockets.length * RECORD_VARIABLES.socket, values };
  }

  /** What a handler wrote leaves only after it has returned. */
  flush(): void {
    this.sockets.forEach((socket) => socket.flush());
  }

  abandon(): void {
    for (const socket of this.sockets.splice(0)) socket.abandon();
  }
}
