/** Follows the requests of one member, of a group or of a mutex, from `lock` to their ends. */
import type { RunningProbe } from "../../boards/probe.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Holder, NewGrant } from "./exclusion.js";
import { grantOf, type LockEvent, type ReplicaEvent } from "./probe.js";
import type { Wait } from "./progress.js";
import { type Unanswered, Unheard } from "./unheard.js";

export class LockWatch {
  private readonly open = new Map<number, { wait: Wait; silent?: Unanswered }>();

  /** Each request is in `waits` until it has an outcome. `granted` must tell the holder. */
  constructor(
    private readonly node: VirtualNode,
    private readonly probe: RunningProbe,
    private readonly holder: Holder,
    private readonly waits: Set<Wait>,
    private readonly granted: (name: string, grant: NewGrant) => void,
  ) {}

  hear(event: LockEvent | ReplicaEvent): void {
    const { kind, name, serial } = event;
    if (kind === "requested") this.requested(event);
    if (kind === "granted" || kind === "cancelled" || kind === "failed") this.ended(serial);
    if (kind === "granted") {
      const { token, holdMsMax } = event;
      this.granted(name, { ...grantOf(this.probe, serial), serial, token, holdMsMax });
    }
    if (kind === "asked") this.holder.asked(name, serial, event.isHeld);
    if (kind === "returned") this.holder.returned(serial);
    if (kind === "releasing" || kind === "released" || kind === "lost") this.holder[kind](serial);
  }

  private requested(event: LockEvent & { kind: "requested" }): void {
    const { name, serial, timeoutMs, hasCallback } = event;
    const wait: Wait = { kind: "request", name, sinceMs: this.node.localMs() };
    this.waits.add(wait);
    if (hasCallback) return void this.open.set(serial, { wait });
    const silent: Unanswered = {
      name,
      stage: () => "request",
      dueMs: wait.sinceMs + (timeoutMs ?? Infinity),
      failed: (_error, isCertain) => {
        this.waits.delete(wait);
        if (isCertain) this.open.delete(serial);
      },
    };
    this.open.set(serial, { wait, silent });
    Unheard.of(this.node).add(silent);
  }

  private ended(serial: number): void {
    const request = this.open.get(serial);
    if (!request) return;
    this.open.delete(serial);
    this.waits.delete(request.wait);
    if (request.silent) Unheard.of(this.node).withdraw(request.silent);
  }
}
