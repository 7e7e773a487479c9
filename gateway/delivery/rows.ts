/** What broker.sqlite holds. A key is a kind, a slash and a name, and its row is JSON. */
import type { Message, Qos } from "./message.js";

export interface MessageRow {
  sender: string;
  topic: string;
  /** Base64. */
  payload: string;
  qos: Qos;
}

export interface Rows {
  /** One row, with no name: how long gateways have run on this file. Ages are counted on it. */
  uptime: { ms: number };
  /** By topic. */
  retained: MessageRow;
  /** By `login/client id`. `issue` tells a login from a revoked one of its name. */
  session: { login: string; issue: string; seenMs: number; filters: [string, Qos][] };
  /** By `era.count`, which is their order. */
  message: MessageRow & { takenMs: number; isRetained: boolean };
  /** By `message/session`: that session has not acknowledged that message. */
  waiting: true;
}

export type Kind = keyof Rows;
export type Stored = { [Each in Kind]: Map<string, Rows[Each]> };

export function sortRows(rows: [key: string, json: string][]): Stored {
  const stored: Stored = {
    uptime: new Map(),
    retained: new Map(),
    session: new Map(),
    message: new Map(),
    waiting: new Map(),
  };
  for (const [key, json] of rows) {
    const [kind, name] = splitName(key);
    stored[kind as Kind].set(name, JSON.parse(json));
  }
  return stored;
}

export function splitName(name: string): [string, string] {
  const slash = name.indexOf("/");
  return [name.slice(0, slash), name.slice(slash + 1)];
}

export function toRow(message: Message): MessageRow {
  return { ...message, payload: Buffer.from(message.payload).toString("base64") };
}

export function fromRow({ sender, topic, payload, qos }: MessageRow): Message {
  return { sender, topic, payload: Buffer.from(payload, "base64"), qos };
}
