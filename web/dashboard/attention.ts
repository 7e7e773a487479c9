/** What needs someone's attention: which boards, since when, why, and the cure. */
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import type { Diagnosis, DiagnosisKind } from "../../gateway/services/fleet/diagnosis.js";
import type { NodeRow } from "../../gateway/services/fleet/node-row.js";
import type { TroubleNotice } from "../../gateway/services/witness/trouble.js";
import { byId, element, setLink, setText, showContent, showEach, showKeyed } from "../views/dom.js";
import { formatCount } from "../views/format.js";
import { labelOf } from "./columns.js";
import { describeSince, explainCondition, showCondition } from "./condition.js";
import type { Router } from "./router.js";
import { storageNotices, troubledRows } from "./summary.js";

const BOARDS_MAX = 5;
/** With these, every bound still holds. */
const MILD_KINDS: DiagnosisKind[] = ["rebooted", "power-save", "congested", "host-unsynchronised"];

export function showAttention(rows: NodeRow[], gateway: GatewayStatus, router: Router): void {
  const troubled = troubledRows(rows);
  const notices = storageNotices(gateway);
  const { diagnoses, groupTroubles } = gateway;
  byId("attention").hidden = [troubled, notices, diagnoses, groupTroubles].flat().length === 0;
  showContent(byId("notices"), notices, (texts) => texts.map((t) => element("p", "notice", t)));
  showKeyed(byId("group-troubles"), groupTroubles, ({ kind }) => kind, troubleCard, fillTrouble);
  showDiagnoses(byId("diagnoses"), diagnoses, router);

  const list = byId("troubled");
  const shown = troubled.slice(0, BOARDS_MAX);
  list.hidden = shown.length === 0;
  showEach(list, shown, emptyLine, (line, row) => {
    const [link, badge, since, why] = line.children;
    setLink(link as HTMLAnchorElement, row.id, router.link({ board: row.id }));
    showCondition(badge as HTMLElement, row.condition);
    setText(since, describeSince(row, gateway.nowMs));
    setText(why, explainCondition(row, gateway.nowMs));
  });

  const all = byId<HTMLAnchorElement>("all-troubled");
  all.hidden = troubled.length === shown.length;
  const worstFirst = router.link({ filter: "", sort: "status", page: "1" });
  setLink(all, `${formatCount(troubled.length - shown.length)} more: sort by status`, worstFirst);
}

/** Without a router it names no boards, as on one board's page. */
export function showDiagnoses(target: HTMLElement, diagnoses: Diagnosis[], router?: Router): void {
  const cards = diagnoses.map(({ ids, boardCount, ...words }) => ({
    ...words,
    links: router ? linksTo({ ...words, ids, boardCount }, router) : [],
  }));
  showContent(target, cards, () =>
    cards.map(({ kind, title, explanation, cure, links }) => {
      const anchors = links.map(({ text, href }) =>
        href ? Object.assign(element("a", "", text), { href }) : element("span", "", text),
      );
      const card = element(
        "div",
        "notice diagnosis",
        element("p", "subject", element("strong", "", title), ...anchors),
        element("p", "muted", explanation),
        element("p", "", element("b", "", "Cure: "), cure),
      );
      card.dataset.tone = MILD_KINDS.includes(kind) ? "warning" : "bad";
      return card;
    }),
  );
}

function troubleCard({ title, cure, isFault }: TroubleNotice): HTMLElement {
  const card = element(
    "div",
    "notice diagnosis",
    element("p", "subject", element("strong", "", title)),
    element("div", "muted"),
    element("p", "", element("b", "", "Cure: "), cure),
  );
  card.dataset.tone = isFault ? "bad" : "warning";
  return card;
}

function fillTrouble(card: HTMLElement, { lines }: TroubleNotice): void {
  showEach(card.children[1], lines, () => element("p", ""), setText);
}

function linksTo(
  { kind, ids, boardCount }: Diagnosis,
  router: Router,
): { text: string; href?: string }[] {
  const links = ids.map((id) => ({ text: id, href: router.link({ board: id }) }));
  if (boardCount <= ids.length) return links;
  const filter = labelOf(kind);
  const text = `and ${formatCount(boardCount - ids.length)} more`;
  return [...links, { text, href: filter && router.link({ filter, page: "1" }) }];
}

function emptyLine(): HTMLElement {
  const parts = ["badge", "since", "muted why"].map((name) => element("span", name));
  return element("li", "", element("a", ""), ...parts);
}
