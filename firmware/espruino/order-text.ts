/** What the order module and its parts share of their ports. */
import { LIFE_LENGTH_MAX } from "../core/order/wire.js";

export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  return json.indexOf("\\u") < 0 ? json : require("driftlock-utf8").toBytes(json);
}

export function remove(record: Record<string, number>, key: string): boolean {
  return delete record[key];
}

export function lifeOf(lives: string, id: string): string {
  const word = ` ${id}:`;
  const at = lives.indexOf(word);
  // The comma ends the match, even in lives that are cut short.
  return at < 0
    ? ""
    : (/^\w*/.exec(`${lives.substr(at + word.length, LIFE_LENGTH_MAX)},`) as string[])[0];
}

export function replace(text: string, part: string, replacement: string): string {
  return text.replace(part, replacement);
}

export function keysOf(record: Record<string, number>): string[] {
  return Object.keys(record);
}
