/** A card for each group. It is hidden until there is one. */
import type { GroupView } from "../../gateway/services/witness/view.js";
import { byId, setText, showKeyed } from "../views/dom.js";
import { compareNames } from "../views/format.js";
import { emptyGroupCard, fillGroupCard } from "./group-card.js";
import { HeldOrder, isInUse } from "./held-order.js";

const GROUPS_MAX = 12;

export class GroupPanel {
  private readonly filter = byId<HTMLInputElement>("group-filter");
  private readonly order = new HeldOrder<GroupView>(({ name }) => name);

  constructor(onChange: () => void) {
    this.filter.addEventListener("input", () => {
      this.order.release();
      onChange();
    });
  }

  show(groupsByName: Map<string, GroupView>, isPaused: boolean): void {
    const groups = [...groupsByName.values()];
    byId("groups").hidden = groups.length === 0;
    this.filter.hidden = groups.length <= GROUPS_MAX && this.filter.value === "";
    const wanted = this.filter.value.trim().toLowerCase();
    const sorted = groups
      .filter(({ name }) => name.toLowerCase().includes(wanted))
      .sort(
        (a, b) =>
          Number(a.members.length === 0) - Number(b.members.length === 0) ||
          compareNames(a.name, b.name),
      );
    const isHeld = isPaused || isInUse(byId("group-cards"));
    const shown = this.order
      .arrange(sorted, isHeld, ({ name }) => groupsByName.get(name))
      .slice(0, GROUPS_MAX);
    const isAll = shown.length === groups.length;
    setText(byId("group-count"), isAll ? "" : `${shown.length} of ${groups.length} groups`);

    showKeyed(byId("group-cards"), shown, ({ name }) => name, emptyGroupCard, fillGroupCard);
  }
}
