import { InputError } from "../../input/input-error.js";

const TELNET_PORT = "23";

/** Undefined for a serial port. */
export function tcpAddressOf(device: string): { host: string; port: number } | undefined {
  if (!device.startsWith("tcp://")) return undefined;
  const { hostname, port } = new URL(device);
  return { host: hostname, port: Number(port) };
}

/** A serial port's path as it is, or `tcp://HOST:PORT` with its port filled in. */
export function parseDevice(text: string): string {
  if (text !== "" && !/^\w{2,}:/.test(text)) return text;
  const [, host, port = TELNET_PORT] = /^tcp:\/\/([\w.-]+)(?::(\d+))?\/?$/.exec(text) ?? [];
  if (!host || Number(port) < 1 || Number(port) > 65_535) {
    throw new InputError("A device is a serial port's path, or tcp://HOST:PORT.");
  }
  return `tcp://${host}:${Number(port)}`;
}
