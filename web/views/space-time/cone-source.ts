/** Keeps the causal cone of a pick up to date, where it has to be asked for. */
import type { StampedEvent } from "../../../gateway/services/events/event.js";
import type { Cone } from "../../../gateway/services/events/graph.js";

/** While only new events make it stale, it is asked for no more often. */
const REFRESH_MS = 1000;

export class ConeSource {
  cone: Cone | undefined;
  /** Why a pair that seems concurrent may not be, until an answer has come since it was picked. */
  doubt: string | undefined;
  private event: StampedEvent | undefined;
  private questionCount = 0;
  private refresh: ReturnType<typeof setTimeout> | undefined;
  private isAsking = false;

  constructor(
    private readonly coneOf: (event: StampedEvent) => Promise<Cone | Error>,
    private readonly onAnswer: () => void,
  ) {}

  pick(event: StampedEvent | undefined): void {
    if (event !== this.event) this.cone = undefined;
    this.event = event;
    this.doubt = "Looking for a chain of messages between them…";
    void this.ask();
  }

  /** Call it when events have arrived. */
  renew(event: StampedEvent | undefined): void {
    this.event = event;
    this.refresh ??= setTimeout(() => {
      this.refresh = undefined;
      if (this.isAsking) this.renew(this.event);
      else void this.ask();
    }, REFRESH_MS);
  }

  private async ask(): Promise<void> {
    const count = ++this.questionCount;
    this.isAsking = this.event !== undefined;
    if (this.event === undefined) return;
    const answer = await this.coneOf(this.event);
    if (count !== this.questionCount) return;
    this.isAsking = false;
    if (!(answer instanceof Error)) {
      [this.cone, this.doubt] = [answer, undefined];
    } else if (this.doubt !== undefined) {
      this.doubt = `Unknown: their stamps show no chain, and the stored events could not be searched for one. ${answer.message}.`;
      this.renew(this.event);
    }
    this.onAnswer();
  }
}
