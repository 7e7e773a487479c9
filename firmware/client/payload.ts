/** What `publish` takes. It throws as a board does. */
import type { PublishOptions } from "../core/api.js";

/** A copy, so that the app may use its buffer again while the message waits. */
export function toBytes(data: unknown): Uint8Array {
  if (typeof data === "string" || typeof data === "boolean" || Number.isFinite(data)) {
    return new TextEncoder().encode(String(data));
  }
  if (data instanceof ArrayBuffer) return new Uint8Array(data).slice();
  if (!ArrayBuffer.isView(data)) throw new TypeError("driftlock: bad data");
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice();
}

export function readOptions(options: unknown, fn: unknown): Required<PublishOptions> {
  if (typeof options !== "object") throw new TypeError(`driftlock: bad option ${options}`);
  if (fn && typeof fn !== "function") throw new TypeError("driftlock: bad callback");
  const { qos = fn ? 1 : 0, retain = false, ...rest } = { ...options } as Record<string, unknown>;
  // At QoS 0 nothing tells when the broker has the message.
  if (qos !== 1 && (qos !== 0 || fn)) throw new TypeError("driftlock: bad option qos");
  if (typeof retain !== "boolean") throw new TypeError("driftlock: bad option retain");
  const [unknownName] = Object.keys(rest);
  if (unknownName !== undefined) throw new TypeError(`driftlock: bad option ${unknownName}`);
  return { qos, retain };
}
