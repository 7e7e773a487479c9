/** The runs of `driftlock verify`. It is hidden until there is one. */
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import type { HeldReport } from "../../gateway/site/verify-reports.js";
import { fetchJson } from "./fetch-json.js";
import { VerifyCard } from "./verify-card.js";
import "./verify.css";

export class VerifyPanel {
  private readonly cards = new Map<string, VerifyCard>();
  private reports: HeldReport[] = [];
  /** A new era may be a new gateway, whose count starts again. */
  private loaded = "";
  private isLoading = false;

  constructor(
    private readonly section: HTMLElement,
    private readonly onChange: () => void,
  ) {}

  show({ era, verifyCount, nowMs }: GatewayStatus): void {
    if (verifyCount === undefined) this.reports = [];
    else void this.load(`${era} ${verifyCount}`);
    this.section.hidden = this.reports.length === 0;
    for (const [sender, card] of this.cards) {
      if (this.reports.some((report) => report.sender === sender)) continue;
      card.destroy();
      this.cards.delete(sender);
    }
    for (const report of this.reports) {
      const card = this.cards.get(report.sender) ?? new VerifyCard(this.section);
      this.cards.set(report.sender, card);
      card.show(report, nowMs);
    }
  }

  private async load(version: string): Promise<void> {
    if (this.isLoading || version === this.loaded) return;
    this.isLoading = true;
    const reports = await fetchJson<HeldReport[]>("api/verify");
    this.isLoading = false;
    if (reports instanceof Error) return;
    this.reports = reports;
    this.loaded = version;
    this.onChange();
  }
}
