import type { Cancel } from "./api.js";
import type { Port } from "./port.js";

export interface Listener {
  event: string;
  fn: (this: void, value: never) => void;
}

export interface Emitter {
  port: Port;
  listeners: Listener[];
}

export function listen(emitter: Emitter, event: string, fn: Listener["fn"]): Cancel {
  const listener = { event, fn };
  emitter.listeners.push(listener);
  return () => {
    // A new list, because an emit may be walking the old one.
    const kept: Listener[] = [];
    for (let i = 0; i < emitter.listeners.length; i++) {
      if (emitter.listeners[i] !== listener) kept.push(emitter.listeners[i]);
    }
    emitter.listeners = kept;
    listener.event = "";
  };
}

/** Calls the listeners at once, so emit only when the state is whole. */
export function emit(emitter: Emitter, event: string, value?: unknown): void {
  const listeners = emitter.listeners;
  const count = listeners.length;
  for (let i = 0; i < count; i++) {
    if (listeners[i].event === event) emitter.port.callApp(listeners[i].fn, value as never);
  }
}
