import type { Cancel } from "./api.js";
import type { Port, Timer } from "./port.js";

/** It can serve its owner as a timer too, which is then cancelled with it. */
export interface Listener extends Timer {
  /** Its event, until it is cancelled. */
  awaited?: string;
  fn: (this: void, value: never) => void;
}

export interface Emitter {
  port: Port;
  listeners: Listener[];
  /** The listener that is running. */
  calledListener?: Listener;
}

export function listen(state: Emitter, event: string, fn: Listener["fn"]): Cancel {
  const listener: Listener = { fn };
  const cancel = (): void => {
    const old = state.listeners;
    listener.awaited = undefined;
    state.port.setTimer(listener);
    state.listeners = [];
    for (const each of old) if (each !== listener) state.listeners.push(each);
  };
  // Adding and cancelling both make a new list, since an emit may be walking the old one.
  cancel();
  listener.awaited = event;
  state.listeners.push(listener);
  return cancel;
}

/** Calls the listeners at once, so emit only when the state is whole. */
export function emit(state: Emitter, event: string, value?: unknown): void {
  const outer = state.calledListener;
  for (const listener of state.listeners) {
    state.calledListener = listener;
    if (listener.awaited === event) state.port.callApp(listener.fn, value as never);
  }
  state.calledListener = outer;
}
