/** Signs and reads the messages of firmware/core/update/wire.ts. Each character of a text is one byte. */
import { createHmac, timingSafeEqual } from "node:crypto";
import {
  EXPOSED,
  FILE_FIELD_COUNT,
  MAC_DIGITS,
  UPDATE_FORMAT,
  UPDATE_MARK,
  TAG_DIGITS,
  TAG_KIND,
} from "../../firmware/core/update/wire.js";
import { toByteString } from "../byte-string.js";
import { FlashFailure } from "../flash/console/failure.js";
import type { StoredFile } from "../flash/espruino/inspect.js";

export interface Message {
  kind: string;
  counter: number;
  step: number;
  fields: (string | number)[];
}

export interface Answer extends Message {
  fields: string[];
}

/** What became of the highest counter that a board has stored. */
export interface BoardStatus {
  counter: number;
  state: string;
  cause: string;
  /** The old app is back, but not first in Storage. */
  isExposed?: true;
}

export interface Inventory {
  board: string;
  variables: number;
  variableBytes: number;
  hasTimerModule: boolean;
  isBluetoothOn: boolean;
  roomBytes: number;
  broker: string;
  ssidCrc: number;
  wifiTag: string;
  usernameTag: string;
  passwordTag: string;
  files: Map<string, StoredFile>;
}

export function sign(key: string, { kind, counter, step, fields }: Message): string {
  const body = [kind, counter, step, ...fields].join();
  return UPDATE_MARK + macOf(key, body) + body;
}

/** Undefined unless this key signed it. */
export function readSigned(key: string, payload: string): Answer | undefined {
  const bodyAt = UPDATE_MARK.length + MAC_DIGITS;
  if (!payload.startsWith(UPDATE_MARK) || payload.length <= bodyAt) return undefined;
  const body = payload.slice(bodyAt);
  const offered = Buffer.from(payload.slice(UPDATE_MARK.length, bodyAt), "latin1");
  if (!timingSafeEqual(offered, Buffer.from(macOf(key, body)))) return undefined;
  const [kind, counter, step, ...fields] = body.split(",");
  return { kind, counter: Number(counter), step: Number(step), fields };
}

export function readStatus({ fields: [counter, state, ...cause] }: Answer): BoardStatus {
  const status = { counter: Number(counter), state, cause: cause.join() };
  if (!status.cause.startsWith(EXPOSED)) return status;
  return { ...status, cause: status.cause.slice(EXPOSED.length), isExposed: true };
}

export function readInventory({ fields: [format, ...fields] }: Answer): Inventory {
  if (Number(format) !== UPDATE_FORMAT) {
    throw new FlashFailure(
      `The board takes updates of format ${Number(format)}, and this version sends format ${UPDATE_FORMAT}.`,
      "Use the version that flashed it, or flash it again.",
    );
  }
  const [board, variables, variableBytes, hasTimer, bluetooth, roomBytes, ...link] = fields;
  const [broker, ssidCrc, wifiTag, usernameTag, passwordTag, ...rest] = link;
  const files = new Map<string, StoredFile>();
  for (let at = 0; at + FILE_FIELD_COUNT <= rest.length; at += FILE_FIELD_COUNT) {
    const [name, bytes, crc] = rest.slice(at);
    files.set(name, { bytes: Number(bytes), crc: Number(crc) });
  }
  return {
    board,
    variables: Number(variables),
    variableBytes: Number(variableBytes),
    hasTimerModule: hasTimer === "1",
    isBluetoothOn: bluetooth === "1",
    roomBytes: Number(roomBytes),
    broker,
    ssidCrc: Number(ssidCrc),
    wifiTag,
    usernameTag,
    passwordTag,
    files,
  };
}

export function tagOf(key: string, text: string): string {
  return macOf(key, `${TAG_KIND},${toByteString(text)}`).slice(0, TAG_DIGITS);
}

function macOf(key: string, body: string): string {
  return createHmac("sha1", key).update(body, "latin1").digest("hex");
}
