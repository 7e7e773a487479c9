/** The progress bars and questions of `flash` and `update`. Without a terminal there are none. */
import { MultiBar, type SingleBar } from "cli-progress";
import { askYesOrNo, canAsk } from "./questions.js";

export class BoardProgress {
  readonly #rows: Map<string, { fraction: number; stage: string; bar?: SingleBar }>;
  #bars: MultiBar | undefined;
  #isAsking = false;
  #lastAnswer: Promise<unknown> = Promise.resolve();

  constructor(ids: string[]) {
    this.#rows = new Map(ids.map((id) => [id, { fraction: 0, stage: "" }]));
  }

  update(id: string, stage: string, fraction?: number): void {
    const row = this.#rows.get(id);
    if (!row) return;
    Object.assign(row, { stage, fraction: fraction ?? row.fraction });
    if (this.#isAsking || !process.stderr.isTTY) return;
    this.#bars ??= this.#draw();
    row.bar?.update(row.fraction, { stage });
  }

  /** Boards ask in turn, and the bars make way. With no terminal the answer is no. */
  async confirm(question: string): Promise<boolean> {
    if (!canAsk()) return false;
    const answer = this.#lastAnswer.then(async () => {
      this.#isAsking = true;
      this.stop();
      const isYes = await askYesOrNo(question);
      this.#isAsking = false;
      return isYes;
    });
    this.#lastAnswer = answer;
    return answer;
  }

  /** The bars make way, and come back with the next update. */
  print(line: string, write = console.log): void {
    this.stop();
    write(line);
  }

  stop(): void {
    this.#bars?.stop();
    this.#bars = undefined;
  }

  #draw(): MultiBar {
    const format = "{id} {bar} {stage}";
    const bars = new MultiBar({ format, barsize: 20, clearOnComplete: true, linewrap: true });
    const idWidth = Math.max(...[...this.#rows.keys()].map((id) => id.length));
    for (const [id, row] of this.#rows) {
      row.bar = bars.create(1, row.fraction, { id: id.padEnd(idWidth), stage: row.stage });
    }
    return bars;
  }
}
