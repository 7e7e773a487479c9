/** A card for each group. It is hidden until there is one. */
import type {
  GroupView,
  LockView,
  MemberView,
  ReplicaView,
} from "../../gateway/services/witness/view.js";
import { byId, element, setText } from "../views/dom.js";
import { compareNames } from "../views/format.js";
import { badge } from "../views/labels.js";

const GROUPS_MAX = 12;
const LOCKS_MAX = 8;
const QUEUE_MAX = 6;
const REPLICAS_MAX = 4;

const CLASH_HINT = "Another boot is waiting for this id: a restart, or two nodes share it";
const STATUS_TONES = { active: "good", joining: "neutral", silent: "warning" } as const;

export class GroupPanel {
  private readonly filter = byId<HTMLInputElement>("group-filter");
  /** An unchanged group keeps its card, and with it the reader's selection. */
  private readonly cards = new WeakMap<GroupView, HTMLElement>();

  constructor(onChange: () => void) {
    this.filter.addEventListener("input", onChange);
  }

  show(groups: GroupView[]): void {
    byId("groups").hidden = groups.length === 0;
    this.filter.hidden = groups.length <= GROUPS_MAX && this.filter.value === "";
    const wanted = this.filter.value.trim().toLowerCase();
    const shown = groups
      .filter(({ name }) => name.toLowerCase().includes(wanted))
      .sort(
        (a, b) =>
          Number(a.members.length === 0) - Number(b.members.length === 0) ||
          compareNames(a.name, b.name),
      )
      .slice(0, GROUPS_MAX);
    const isAll = shown.length === groups.length;
    setText(byId("group-count"), isAll ? "" : `${shown.length} of ${groups.length} groups`);

    const list = byId("group-cards");
    shown.forEach((group, index) => {
      const card = this.cards.get(group) ?? groupCard(group);
      this.cards.set(group, card);
      if (index === list.children.length) list.append(card);
      else if (list.children[index] !== card) list.insertBefore(card, list.children[index]);
    });
    while (list.children.length > shown.length) list.lastElementChild?.remove();
  }
}

function groupCard({ name, members, locks, replicas, omittedReplicas }: GroupView): HTMLElement {
  const shownReplicas = replicas.slice(0, REPLICAS_MAX);
  const hiddenReplicas = replicas.length - shownReplicas.length + omittedReplicas;
  const lockList = element(
    "div",
    "locks",
    ...locks.slice(0, LOCKS_MAX).map(lockLine),
    ...more(locks.length - LOCKS_MAX, "more locks"),
    ...(locks.length === 0 ? [element("p", "muted", "No lock is asked for")] : []),
  );
  const memberList =
    members.length === 0
      ? element("p", "muted", "No members. Its state is kept for the next to join.")
      : element("div", "scroller", memberTable(members, shownReplicas));
  return element(
    "div",
    "panel group",
    element("h3", "", name),
    element("div", "members", memberList, ...more(hiddenReplicas, "more replicas")),
    lockList,
  );
}

function memberTable(members: MemberView[], replicas: ReplicaView[]): HTMLElement {
  const heading = (scope: string, text: string): HTMLElement =>
    Object.assign(element("th", "", text), { scope });
  const titles = ["Member", "Lease", ...replicas.map(({ name }) => `Replica: ${name}`)];
  const lines = members.map(({ id, status, clash }) =>
    element(
      "tr",
      "",
      heading("row", id),
      element(
        "td",
        "",
        badge(STATUS_TONES[status], status),
        ...(clash
          ? [Object.assign(badge("bad", "id clash or restart"), { title: CLASH_HINT })]
          : []),
      ),
      ...replicas.map((replica) => element("td", "", describePosition(replica, id))),
    ),
  );
  return element(
    "table",
    "",
    element("thead", "", element("tr", "", ...titles.map((title) => heading("col", title)))),
    element("tbody", "", ...lines),
  );
}

function describePosition(replica: ReplicaView, memberId: string): string {
  const position = replica.positions.find(({ id }) => id === memberId);
  if (position === undefined) return "";
  const { stamp, behind } = position;
  const lag =
    behind > 0 ? `${behind} behind` : stamp < replica.stamp ? "catching up" : "up to date";
  return `stamp ${stamp}, ${lag}`;
}

function lockLine({ name, holder, queue }: LockView): HTMLElement {
  const waiting = queue.slice(0, QUEUE_MAX).join(", ");
  const rest = queue.length > QUEUE_MAX ? `, and ${queue.length - QUEUE_MAX} more` : "";
  return element(
    "dl",
    "lock",
    element("dt", "muted", "Lock"),
    element("dd", "lock-name", name),
    element("dt", "muted", "Turn of"),
    element("dd", "holder", holder === null ? "nobody yet" : badge("good", holder)),
    element("dt", "muted", "Waiting"),
    element("dd", "queue", waiting === "" ? "nobody" : waiting + rest),
  );
}

function more(count: number, things: string): HTMLElement[] {
  return count > 0 ? [element("p", "muted", `and ${count} ${things}`)] : [];
}
