import { createHash } from "node:crypto";

const BATCH_LENGTH = 8192;

/** SHA-256 over all that happens. It is fed in batches, since each call into it is slow. */
export class Digest {
  private readonly hash = createHash("sha256");
  private readonly numbers = new Float64Array(BATCH_LENGTH);
  private count = 0;
  private text = "";

  addNumber(value: number): void {
    this.numbers[this.count++] = value;
    if (this.count === BATCH_LENGTH) this.flush();
  }

  addText(text: string): void {
    this.text += text;
    this.addNumber(text.length);
  }

  /** For a few characters, which cost less as numbers than as text. */
  addName(name: string): void {
    for (let index = 0; index < name.length; index++) this.addNumber(name.charCodeAt(index));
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
