/** An ESP32's `require("dgram")`: sockets that send, and hear what comes back. */
import type { Boot } from "./boot.js";
import { type Held, RECORD_VARIABLES } from "./memory/held.js";
import { apiObject, unemulatedMembers } from "./not-emulated.js";
import { listenersOf } from "./realm.js";

const UNEMULATED = unemulatedMembers("dgram");

export class Dgram {
  private readonly sockets = new Set<object>();

  constructor(private readonly boot: Boot) {}

  module(): object {
    return apiObject(UNEMULATED, { createSocket: () => this.createSocket() });
  }

  held(): Held {
    return { variables: this.sockets.size * RECORD_VARIABLES.socket, values: [...this.sockets] };
  }

  private createSocket(): object {
    const { boot, sockets } = this;
    const emit = (event: string, ...values: unknown[]): void => {
      for (const listener of listenersOf(socket, event)) listener.call(socket, ...values);
    };
    const socket: object = boot.realm.object({
      send: (text: unknown, port: number, host: string) => {
        if (!sockets.has(socket)) throw new Error("This socket is closed");
        boot.backend.sendDatagram?.(host, String(text), (answer, address) =>
          boot.post(() => {
            const sender = boot.realm.object({ address, port, size: answer.length });
            if (sockets.has(socket)) emit("message", answer, sender);
          }),
        );
      },
      close: () => {
        if (sockets.delete(socket)) boot.post(() => emit("close", false));
      },
    });
    sockets.add(socket);
    boot.memory.took(RECORD_VARIABLES.socket);
    return socket;
  }
}
