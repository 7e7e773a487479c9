import "../views/theme.css";
import "./dashboard.css";
import "./groups.css";
import { byId, setText } from "../views/dom.js";
import { formatTimeOfDay } from "../views/format.js";
import { BoardBrowser } from "./board-browser.js";
import { EventPanel } from "./event-panel.js";
import { followFeed } from "./feed.js";
import { FleetState } from "./fleet-state.js";
import { GroupPanel } from "./group-panel.js";
import { showNotices, showTiles } from "./headline.js";
import { groupLogNotices, headlineTiles, notices } from "./summary.js";

const fleet = new FleetState();
const boardBrowser = new BoardBrowser(fleet, requestRender);
const eventPanel = new EventPanel(byId("events"));
const groupPanel = new GroupPanel(requestRender);
let isRenderDue = false;

/** One render a frame at most, and none in a hidden tab. */
function requestRender(): void {
  if (!isRenderDue) requestAnimationFrame(render);
  isRenderDue = true;
}

function render(): void {
  isRenderDue = false;
  const { gateway } = fleet;
  if (gateway === undefined) return;
  const rows = Array.from(fleet.boards.values(), ({ row }) => row);
  setText(byId("site"), `${gateway.prefix}/ · era ${gateway.era}`);
  byId("content").hidden = false;
  byId("empty").hidden = rows.length > 0;
  byId("boards").hidden = rows.length === 0;
  showTiles(byId("headline"), headlineTiles(rows, gateway));
  showNotices(byId("notices"), [...notices(rows), ...groupLogNotices(gateway)]);
  groupPanel.show([...fleet.groups.values()]);
  boardBrowser.show(gateway.nowMs);
  eventPanel.show(gateway.eventCount);
}

function showConnection(isLive: boolean): void {
  const badge = byId("connection");
  setText(badge, isLive ? "Live" : "Disconnected");
  badge.dataset.tone = isLive ? "good" : "bad";
  document.title = isLive ? "driftlock" : "Disconnected · driftlock";
  byId("content").classList.toggle("stale", !isLive);
  byId("disconnected").hidden = isLive;
  if (isLive) return;
  const age =
    fleet.gateway && ` The figures below are from ${formatTimeOfDay(fleet.gateway.nowMs)}.`;
  setText(byId("disconnected"), `The gateway is not answering. Trying again.${age ?? ""}`);
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", requestRender);
followFeed(
  (message) => {
    fleet.apply(message);
    if (message.type === "snapshot") {
      showConnection(true);
      eventPanel.reset();
    }
    requestRender();
  },
  () => showConnection(false),
);
