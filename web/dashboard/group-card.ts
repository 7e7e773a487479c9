/** One group's card. It is filled in place, so that scrolling, focus and a selection outlast its news. */
import type { GroupView, LockView, MemberView } from "../../gateway/services/witness/view.js";
import { element, setText, showKeyed } from "../views/dom.js";
import { badge, setBadge, type Tone } from "../views/labels.js";
import { emptyReplica, fillReplica } from "./replica-line.js";

const LOCKS_MAX = 8;
const QUEUE_MAX = 6;

const CLASH_HINT = "Another boot is waiting for this id: a restart, or two nodes share it";
const STATUS_TONES: Record<MemberView["status"], Tone> = {
  active: "good",
  joining: "neutral",
  silent: "warning",
  "cut off": "bad",
};

export function emptyGroupCard({ name }: GroupView): HTMLElement {
  const titles = ["Member", "State", "Lease left"].map((title) => heading("col", title));
  const head = element("thead", "", element("tr", "", ...titles));
  const table = element("div", "scroller", element("table", "", head, element("tbody", "")));
  const listAndNote = (className: string, list: HTMLElement = element("div", "")): HTMLElement =>
    element("div", className, list, element("p", "muted"));
  return element(
    "div",
    "panel group",
    element("h3", "", name),
    listAndNote("members", table),
    listAndNote("locks"),
    listAndNote("replicas"),
  );
}

export function fillGroupCard(card: HTMLElement, group: GroupView): void {
  const { members, locks, replicas, omittedReplicas } = group;
  const [[table, memberNote], [lockList, lockNote], [replicaList, replicaNote]] = [...card.children]
    .slice(1)
    .map((part) => [...part.children] as HTMLElement[]);

  table.hidden = members.length === 0;
  const body = table.querySelector("tbody") as HTMLElement;
  showKeyed(body, members, ({ id }) => id, emptyMember, fillMember);
  setNote(
    memberNote,
    members.length === 0 && "No members. Its state is kept for the next to join.",
  );

  showKeyed(lockList, locks.slice(0, LOCKS_MAX), nameOf, emptyLock, (line, lock) =>
    fillLock(line, lock, group),
  );
  const moreLocks = locks.length > LOCKS_MAX && `and ${locks.length - LOCKS_MAX} more locks`;
  setNote(lockNote, locks.length === 0 ? "No lock is asked for" : moreLocks);

  showKeyed(
    replicaList,
    replicas,
    nameOf,
    (replica) => emptyReplica(group.name, replica),
    (line, replica) => fillReplica(line, replica, group),
  );
  setNote(
    replicaNote,
    omittedReplicas > 0 &&
      `and ${omittedReplicas} more replicas, which driftlock groups ${group.name} lists`,
  );
}

function nameOf({ name }: { name: string }): string {
  return name;
}

function setNote(note: HTMLElement, text: string | false): void {
  note.hidden = text === false;
  setText(note, text || "");
}

function heading(scope: string, text: string): HTMLElement {
  return Object.assign(element("th", "", text), { scope });
}

function emptyMember({ id }: MemberView): HTMLElement {
  const clash = Object.assign(badge("bad", ""), { title: CLASH_HINT });
  const state = element("td", "", badge("neutral", ""), clash);
  return element("tr", "", heading("row", id), state, element("td", "lease"));
}

function fillMember(line: HTMLElement, { status, clash, leaseLeftMs, leaseMs }: MemberView): void {
  const [statusBadge, clashBadge, lease] = line.querySelectorAll<HTMLElement>(".badge, .lease");
  setBadge(statusBadge, STATUS_TONES[status], status);
  setNote(clashBadge, clash && "id clash or restart");
  setText(lease, `${leaseLeftMs / 1000} of ${leaseMs / 1000} s`);
}

function emptyLock({ name }: LockView): HTMLElement {
  return element(
    "dl",
    "lock",
    element("dt", "muted", "Lock"),
    element("dd", "lock-name", name),
    element("dt", "muted", "Turn of"),
    element("dd", "holder", badge("neutral", ""), element("span", "muted")),
    element("dt", "muted", "Waiting"),
    element("dd", "queue"),
  );
}

function fillLock(
  line: HTMLElement,
  { holder, queue, blockedMs }: LockView,
  group: GroupView,
): void {
  const [name, remark, waiting] = line.querySelectorAll<HTMLElement>(".holder > *, .queue");
  const member = group.members.find(({ id }) => id === holder);
  name.hidden = holder === null;
  const tone = member ? STATUS_TONES[member.status] : "neutral";
  setBadge(
    name,
    blockedMs > 0 && member?.status === "active" ? STATUS_TONES.silent : tone,
    holder ?? "",
  );
  const blocking = blockedMs > 0 ? `has kept others waiting for ${blockedMs / 60_000} min` : "";
  const ofHolder = describeHolder(member) || blocking;
  setText(remark, holder === null ? describeWait(group) : ofHolder);
  const rest = queue.length > QUEUE_MAX ? `, and ${queue.length - QUEUE_MAX} more` : "";
  setText(waiting, queue.length === 0 ? "nobody" : queue.slice(0, QUEUE_MAX).join(", ") + rest);
}

function describeWait({ grantsWaitMs }: GroupView): string {
  if (grantsWaitMs === 0) return "nobody yet";
  return `nobody for ${grantsWaitMs / 1000} s, while earlier leases end`;
}

function describeHolder(member: MemberView | undefined): string {
  if (member === undefined || member.status === "active") return "";
  return `${member.status}: its lease ends in ${member.leaseLeftMs / 1000} s`;
}
