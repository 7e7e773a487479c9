/** A consistent cut must know whom to wait for, and only the witness knows who is a member. */
import { NOTE, type Operation, ROLL_CALL_NOTE } from "../../../firmware/core/group/wire.js";

/** An operation's payload as it is logged. A roll call `[serial]` becomes `[serial, ids]`. */
export function withRoll([, kind, name, payload]: Operation, ids: Iterable<string>): unknown {
  if (kind !== NOTE || name !== ROLL_CALL_NOTE || payload === "") return payload;
  const [serial] = JSON.parse(payload as string) as unknown[];
  return Number.isSafeInteger(serial) ? JSON.stringify([serial, [...ids].sort()]) : "";
}
