import { NAME_LENGTH_MAX } from "../core/limits.js";

/** The id that ends a peer's message, if it is a plain one. */
export function senderOf(text: string): string | undefined {
  const id = text.substr(text.lastIndexOf(",") + 1);
  return id && id.length <= NAME_LENGTH_MAX && !/[^-\w]/.test(id) ? id : undefined;
}
