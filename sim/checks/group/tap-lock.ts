/** Listens to `lock`, which a group and a mutex share, and changes nothing that it does. */
import type { Grant, Group, GroupError } from "../../../firmware/core/group-api.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Wait } from "./progress.js";

/** Each request is in `waits` until it has an outcome. `granted` is called before the app is. */
export function tapLock(
  owner: Pick<Group, "lock">,
  node: VirtualNode,
  waits: Set<Wait>,
  granted: (name: string, grant: Grant) => void,
): void {
  const { lock } = owner;
  owner.lock = (name, fn, options) => {
    // The module must meet the app's mistake as it would on a board.
    if (typeof fn !== "function") return lock(name, fn, options);
    const wait: Wait = { kind: "request", name, sinceMs: node.localMs() };
    const onGrant = (grant: Grant): void => {
      waits.delete(wait);
      granted(name, grant);
      fn(grant);
    };
    const onFail = (error: GroupError): void => {
      waits.delete(wait);
      options?.onFail?.(error);
    };
    const cancel = lock(name, onGrant, { ...options, onFail });
    waits.add(wait);
    return () => {
      waits.delete(wait);
      cancel();
    };
  };
}
