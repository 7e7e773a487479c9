/** The runs of `driftlock verify`. It is hidden until there is one. */
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import type { HeldReport } from "../../gateway/site/verify-reports.js";
import { byId, setText } from "../views/dom.js";
import { fetchJson } from "./fetch-json.js";
import { VerifyCard } from "./verify-card.js";
import "./verify.css";

/** While a run goes on, each report takes a moment to load. */
const LAG_MS_MAX = 2000;

export class VerifyPanel {
  private readonly cards = new Map<string, VerifyCard>();
  private reports: HeldReport[] = [];
  /** A new era may be a new gateway, whose count starts again. */
  private loaded = "";
  private loadingSinceMs: number | undefined;
  private failure: string | undefined;

  constructor(
    private readonly section: HTMLElement,
    private readonly onChange: () => void,
  ) {}

  show({ era, verifyCount, nowMs }: GatewayStatus): void {
    if (verifyCount === undefined) [this.reports, this.failure] = [[], undefined];
    else void this.load(`${era} ${verifyCount}`);
    const isLate = performance.now() - (this.loadingSinceMs ?? Infinity) > LAG_MS_MAX;
    const failure = this.failure ?? (isLate ? "The gateway has not answered yet" : undefined);
    this.section.hidden = this.reports.length === 0 && failure === undefined;
    byId("verify-failure").hidden = failure === undefined;
    if (failure) setText(byId("verify-failure"), `The newest run could not be loaded. ${failure}.`);
    for (const [sender, card] of this.cards) {
      if (this.reports.some((report) => report.sender === sender)) continue;
      card.destroy();
      this.cards.delete(sender);
    }
    for (const report of this.reports) {
      const card = this.cards.get(report.sender) ?? new VerifyCard(this.section);
      this.cards.set(report.sender, card);
      // With --only, another board speaks for the same bench.
      const isOutdone = this.reports.some(
        ({ state, receivedMs }) => state !== "passed" && receivedMs > report.receivedMs,
      );
      card.show(report, nowMs, isOutdone || failure !== undefined);
    }
  }

  private async load(version: string): Promise<void> {
    if (this.loadingSinceMs !== undefined || version === this.loaded) return;
    this.loadingSinceMs = performance.now();
    const reports = await fetchJson<HeldReport[]>("api/verify");
    this.loadingSinceMs = undefined;
    this.failure = reports instanceof Error ? reports.message : undefined;
    if (reports instanceof Error) return;
    this.reports = reports;
    this.loaded = version;
    this.onChange();
  }
}
