/** What needs someone's attention: which boards, since when, why, and the cure. */
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import type { Diagnosis, DiagnosisKind } from "../../gateway/services/fleet/diagnosis.js";
import type { NodeRow } from "../../gateway/services/fleet/node-row.js";
import type { TroubleNotice } from "../../gateway/services/witness/trouble.js";
import { byId, element, setLink, setText, showContent, showEach, showKeyed } from "../views/dom.js";
import { formatCount } from "../views/format.js";
import { labelOf } from "./columns.js";
import { describeSince, explainCondition, showTrouble } from "./condition.js";
import { HeldOrder, isInUse } from "./held-order.js";
import type { Router } from "./router.js";
import { brokerNotices, storageNotices, troubledRows } from "./summary.js";

const BOARDS_MAX = 5;
/** With these, every bound still holds. */
const MILD_KINDS: DiagnosisKind[] = ["rebooted", "power-save", "congested", "host-unsynchronised"];

/** A diagnosis that has ended keeps its place for as long as the list is held. */
type ShownDiagnosis = Diagnosis & { isOver?: boolean };

const troubledOrder = new HeldOrder<NodeRow>(({ id }) => id);
const diagnosisOrder = new HeldOrder<ShownDiagnosis>(({ kind }) => kind);

export function showAttention(rows: NodeRow[], gateway: GatewayStatus, router: Router): void {
  const troubled = troubledRows(rows);
  const notices = [...brokerNotices(gateway), ...storageNotices(gateway)];
  const { groupTroubles } = gateway;
  const isHeld = router.isPaused || isInUse(byId("attention"));
  const shown = holdTroubled(troubled, rows, isHeld);
  const diagnoses = holdDiagnoses(gateway.diagnoses, isHeld);
  const isOutOfDate = troubledOrder.isOutOfDate || diagnosisOrder.isOutOfDate;
  byId("resort-attention").classList.toggle("due", isOutOfDate);
  byId("attention").hidden = [shown, notices, diagnoses, groupTroubles].flat().length === 0;
  showContent(byId("notices"), notices, (texts) => texts.map((t) => element("p", "notice", t)));
  showKeyed(byId("group-troubles"), groupTroubles, ({ kind }) => kind, troubleCard, fillTrouble);
  showDiagnoses(byId("diagnoses"), diagnoses, router);

  const list = byId("troubled");
  list.hidden = shown.length === 0;
  showEach(list, shown, emptyLine, (line, row) => {
    const [link, badge, since, why] = line.children;
    setLink(link as HTMLAnchorElement, row.id, router.link({ board: row.id }));
    showTrouble(badge as HTMLElement, row);
    const isOfCondition = badge.textContent === row.condition;
    setText(
      since,
      `${isOfCondition ? "" : `${row.condition} `}${describeSince(row, gateway.nowMs)}`,
    );
    setText(why, explainCondition(row, gateway.nowMs));
  });

  const all = byId<HTMLAnchorElement>("all-troubled");
  const moreCount = troubled.filter((row) => !shown.includes(row)).length;
  all.hidden = moreCount === 0;
  const worstFirst = router.link({ filter: "", sort: "status", page: "1" });
  setLink(all, `${formatCount(moreCount)} more: sort by status`, worstFirst);
}

export function sortAttentionAgain(): void {
  troubledOrder.release();
  diagnosisOrder.release();
}

function holdTroubled(troubled: NodeRow[], rows: NodeRow[], isHeld: boolean): NodeRow[] {
  const renew = ({ id }: NodeRow): NodeRow | undefined => rows.find((row) => row.id === id);
  return troubledOrder.arrange(troubled.slice(0, BOARDS_MAX), isHeld, renew).slice(0, BOARDS_MAX);
}

function holdDiagnoses(diagnoses: Diagnosis[], isHeld: boolean): ShownDiagnosis[] {
  return diagnosisOrder.arrange(diagnoses, isHeld, (shown) => {
    const present = diagnoses.find(({ kind }) => kind === shown.kind);
    if (present === undefined) return { ...shown, isOver: true };
    if (!isInUse(byId("diagnoses"))) return present;
    const ids = [...new Set([...shown.ids, ...present.ids])];
    return { ...present, ids, boardCount: present.boardCount + ids.length - present.ids.length };
  });
}

/** Without a router it names no boards, as on one board's page. */
export function showDiagnoses(
  target: HTMLElement,
  diagnoses: ShownDiagnosis[],
  router?: Router,
): void {
  showKeyed(
    target,
    diagnoses,
    ({ kind }) => kind,
    diagnosisCard,
    (card, diagnosis) => {
      const { kind, explanation, isOver } = diagnosis;
      card.dataset.tone = isOver ? "neutral" : MILD_KINDS.includes(kind) ? "warning" : "bad";
      setText(card.children[1], isOver ? "This is over." : explanation);
      const links = router ? linksTo(diagnosis, router) : [];
      showEach(
        card.children[0].children[1],
        links,
        () => element("a", ""),
        (link, { text, href }) => {
          if (href) return setLink(link, text, href);
          setText(link, text);
          link.removeAttribute("href");
        },
      );
    },
  );
}

function diagnosisCard({ title, cure }: Diagnosis): HTMLElement {
  return element(
    "div",
    "notice diagnosis",
    element("p", "subject", element("strong", "", title), element("span", "boards")),
    element("p", "muted"),
    element("p", "", element("b", "", "Cure: "), cure),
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
