import type { Port } from "../core/port.js";
import { close, publish, subscribe } from "./mqtt-client.js";
import { rawMs } from "./raw-clock.js";
import { callApp, setTimer } from "./scheduling.js";

function load(name: string): string | undefined {
  return require("Storage").read(name);
}

function save(name: string, text: string): void {
  require("Storage").write(name, text);
}

export const port: Port = {
  bootId: 0,
  rawMs,
  setTimer,
  callApp,
  publish,
  subscribe,
  close,
  load,
  save,
  encode: (fields) => fields.join(),
  decode: (text) => text.split(",").map(Number),
};
