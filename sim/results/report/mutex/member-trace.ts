/**
 * One boot of one member, as steps. None of the channel's rules is repeated here: a message was taken
 * if the member's Lamport clock ticked for it, and a restart was noticed if its frames name a new boot.
 */
import {
  ACKNOWLEDGE,
  FIRST_MESSAGE,
  type Frame,
  KIND,
  type Message,
  OFFSET,
  RECEIVER_BOOT,
  RELEASE,
  REQUEST,
  SENDER,
  STAMP,
  SUBJECT,
} from "../../../../firmware/core/mutex/wire.js";
import { MEMBERS_MAX } from "../../../../firmware/core/group/wire.js";
import { NO_BOOT } from "../../../../firmware/core/wire.js";
import type { LockEvent } from "../../../checks/group/probe.js";
import type { MemberEvent, Tick } from "./probe.js";
import type { Action, MessageKind, QueuedRequest, Step } from "./steps.js";

const MESSAGE_KINDS: Record<number, MessageKind> = {
  [REQUEST]: "request",
  [ACKNOWLEDGE]: "acknowledge",
  [RELEASE]: "release",
};

export type NewStep = Action & Pick<Step, "member" | "lamport" | "queue" | "held" | "heard">;

interface Own {
  request: QueuedRequest;
  isHeld: boolean;
  hasCallback: boolean;
  deadlineMs: number;
}

/** What the next tick is for. Any other is another module's, or is followed by a failure. */
type Cause = { frame: string } | { leaving: Own } | { locking: true; stamp?: number };

export class MemberTrace {
  private lamport = 0;
  private queue: QueuedRequest[] = [];
  /** By the probe's serial, oldest first. */
  private readonly own = new Map<number, Own>();
  private readonly links: { boot: number; takenCount: number; heardStamp: number }[];
  private cause: Cause | undefined;

  constructor(
    private readonly ids: string[],
    private readonly member: number,
    private readonly onStep: (step: NewStep) => void,
  ) {
    this.links = ids.map(() => ({ boot: NO_BOOT, takenCount: 0, heardStamp: 0 }));
  }

  hear(event: MemberEvent): void {
    switch (event.kind) {
      case "started":
        this.lamport = event.lamport;
        return this.step({ kind: "start" });
      case "locking":
        this.cause = { locking: true };
        return;
      case "frameIn":
        this.cause = { frame: event.text };
        return;
      case "frameOut":
        return this.wrote(this.ids.indexOf(event.to), JSON.parse(event.text));
      case "frameDone":
        return this.handlerEnded();
    }
  }

  ticked({ lamport, isRefused }: Tick): void {
    const { cause } = this;
    this.lamport = lamport;
    if (!cause) return;
    if ("leaving" in cause) return this.leave(cause.leaving);
    // Only a release goes ahead with no new stamp.
    if (isRefused) this.cause = undefined;
    else if ("frame" in cause) this.take(JSON.parse(cause.frame));
    else cause.stamp = lamport;
  }

  /** The app's own events move the same clock. */
  stamped(lamport: number): void {
    this.lamport = lamport;
  }

  hearOfLock(event: LockEvent, nowMs: number): void {
    const { cause } = this;
    const own = this.own.get(event.serial);
    if (event.kind === "requested") {
      this.cause = undefined;
      // Without a tick it was refused.
      if (!cause || !("stamp" in cause) || cause.stamp === undefined) return;
      const request: QueuedRequest = [cause.stamp, this.member, event.name];
      const { hasCallback, timeoutMs = Infinity } = event;
      const deadlineMs = nowMs + timeoutMs;
      this.own.set(event.serial, { request, isHeld: false, hasCallback, deadlineMs });
      this.enqueue(request);
      this.step({ kind: "request", request });
    } else if (own && event.kind === "granted") {
      own.isHeld = true;
      this.cause = undefined;
      this.step({ kind: "enter", request: own.request });
    } else if (own && event.kind === "failed") {
      this.leave(own);
    } else if (own && event.kind === (own.isHeld ? "releasing" : "cancelled")) {
      this.cause = { leaving: own };
    }
  }

  /** A request with no `onFail` has its failure printed, by the lock's name alone. These could be meant. */
  unattended(lock: string): { deadlineMs: number; giveUp(): void }[] {
    return [...this.own.values()]
      .filter(({ request, isHeld, hasCallback }) => request[2] === lock && !isHeld && !hasCallback)
      .map((own) => ({ deadlineMs: own.deadlineMs, giveUp: () => this.leave(own) }));
  }

  handlerEnded(): void {
    this.cause = undefined;
  }

  stop(): void {
    this.queue = [];
    this.own.clear();
    for (const link of this.links) link.heardStamp = 0;
    this.step({ kind: "stop" });
  }

  private leave(leaving: Own): void {
    this.cause = undefined;
    const { request, isHeld } = leaving;
    for (const [serial, own] of this.own) if (own === leaving) this.own.delete(serial);
    this.queue = this.queue.filter((each) => each !== request);
    this.step({ kind: isHeld ? "release" : "withdraw", request });
  }

  private take(frame: Frame): void {
    const from = this.ids.indexOf(frame[SENDER]);
    const link = this.links[from];
    const message = frame[FIRST_MESSAGE + link.takenCount++ - frame[OFFSET]] as Message | undefined;
    // Only a faulty build takes a message out of turn.
    if (!Array.isArray(message)) return;
    const [stamp, subject] = [message[STAMP], message[SUBJECT]];
    link.heardStamp = stamp;
    if (message[KIND] === REQUEST) this.enqueue([stamp, from, String(subject)]);
    if (message[KIND] === RELEASE) {
      this.queue = this.queue.filter(([at, member]) => member !== from || at !== subject);
    }
    this.step({ kind: "take", message: MESSAGE_KINDS[message[KIND]], from, stamp });
  }

  private wrote(to: number, frame: Frame): void {
    const link = this.links[to];
    if (!link || link.boot === frame[RECEIVER_BOOT]) return;
    const isRestart = link.boot !== NO_BOOT;
    this.links[to] = { boot: frame[RECEIVER_BOOT], takenCount: 0, heardStamp: 0 };
    this.queue = this.queue.filter(([, member]) => member !== to);
    if (isRestart) this.step({ kind: "forget", from: to });
  }

  private enqueue(request: QueuedRequest): void {
    const placeOf = ([stamp, member]: QueuedRequest): number => stamp * MEMBERS_MAX + member;
    this.queue = [...this.queue, request].sort((a, b) => placeOf(a) - placeOf(b));
  }

  private step(action: Action): void {
    const { member, lamport, queue } = this;
    const held = [...this.own.values()].flatMap(({ isHeld, request }) =>
      isHeld ? request[0] : [],
    );
    const heard = this.links.map(({ heardStamp }) => heardStamp);
    this.onStep({ ...action, member, lamport, queue, held, heard });
  }
}
