import { createHash } from "node:crypto";
import type { SeenClock } from "../checks/common/check.js";
import type { Message } from "../engine/broker.js";
import type { Observer } from "../engine/observer.js";
import type { VirtualNode } from "../engine/virtual-node.js";
import type { World } from "../engine/world.js";

const BATCH_LENGTH = 8192;

/** SHA-256 over all that happens. It is fed in batches, since each call into it is slow. */
export class Digest implements Observer {
  private readonly hash = createHash("sha256");
  private readonly numbers = new Float64Array(BATCH_LENGTH);
  private count = 0;
  private text = "";

  constructor(
    private readonly world: World,
    private readonly clocks: readonly SeenClock[],
  ) {}

  second(node: VirtualNode): void {
    if (!node.board.isOn) return;
    const reading = this.clocks[node.index].judge?.reading;
    this.addNumber(reading?.hasNow ? reading.nowMs : 0);
  }

  printed(node: VirtualNode, text: string): void {
    this.addNumber(node.localMs());
    this.addText(node.id + text);
  }

  sent(node: VirtualNode, { topic, payload }: Message): void {
    this.addNumber(node.localMs());
    this.addText(topic + payload);
  }

  delivered(): void {
    this.addNumber(this.world.queue.nowMs);
  }

  /** Edges are most of a busy log, and cost less as numbers than as text. */
  pinChanged(node: VirtualNode, pin: string, value: number): void {
    this.addNumber(this.world.queue.nowMs);
    this.addNumber(node.index);
    for (let index = 0; index < pin.length; index++) this.addNumber(pin.charCodeAt(index));
    this.addNumber(value);
  }

  private addNumber(value: number): void {
    this.numbers[this.count++] = value;
    if (this.count === BATCH_LENGTH) this.flush();
  }

  addText(text: string): void {
    this.text += text;
    this.addNumber(text.length);
  }

  finish(): string {
    this.flush();
    return this.hash.digest("hex");
  }

  private flush(): void {
    this.hash.update(this.numbers.subarray(0, this.count)).update(this.text);
    this.count = 0;
    this.text = "";
  }
}
