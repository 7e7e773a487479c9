/** `require("crypto")`, as far as every board has it. */
import { createHash } from "node:crypto";
import type { Boot } from "./boot.js";
import { toBytes } from "./format.js";
import { apiObject, unemulatedMembers } from "./not-emulated.js";

const UNEMULATED = unemulatedMembers("crypto");

export function cryptoModule({ realm }: Boot): object {
  return apiObject(UNEMULATED, {
    SHA1: (data: unknown) =>
      new realm.builtIns.Uint8Array(createHash("sha1").update(toBytes(data), "latin1").digest())
        .buffer,
  });
}
