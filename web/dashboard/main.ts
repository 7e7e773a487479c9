import "../views/style.css";
import "./dashboard.css";
import "./attention.css";
import "./board-page.css";
import "./events.css";
import "./groups.css";
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import { byId, setText } from "../views/dom.js";
import { formatCount, formatTimeOfDay } from "../views/format.js";
import { onThemeChange } from "../views/theme.js";
import { showAttention, sortAttentionAgain } from "./attention.js";
import { BoardBrowser } from "./board-browser.js";
import { BoardPage } from "./board-page.js";
import { EventPanel } from "./event-panel.js";
import { followFeed, type Outage } from "./feed.js";
import { FleetState } from "./fleet-state.js";
import { GroupPanel } from "./group-panel.js";
import { drawInPlace } from "./held-order.js";
import { showTiles } from "./tiles.js";
import { Pages } from "./pages.js";
import { RangePicker } from "./range-picker.js";
import { Router } from "./router.js";
import { headlineTiles } from "./summary.js";
import { VerifyPanel } from "./verify-panel.js";

/** A render visits every board, and the page may share its machine with the gateway. */
const LARGE_FLEET_NEWS_WAIT_MS = 1000;

const fleet = new FleetState();
const verifyPanel = new VerifyPanel(byId("verify"), requestRender);
const router = new Router(requestRender);
const ranges = new RangePicker(router);
const pages = new Pages();
const boardBrowser = new BoardBrowser(fleet, router, ranges, requestRender);
const boardPage = new BoardPage(fleet, router, ranges, requestRender);
const eventPanel = new EventPanel(byId("events"), router);
const groupPanel = new GroupPanel(requestRender);
let isRenderDue = false;
let outage: Outage | undefined;
let newsTimer: ReturnType<typeof setTimeout> | undefined;

/** One render a frame at most, and none in a hidden tab. */
function requestRender(): void {
  if (!isRenderDue) requestAnimationFrame(render);
  isRenderDue = true;
}

/** Only the feed's news may wait. What the reader does is drawn at once. */
function requestRenderOfNews(): void {
  if (!fleet.isLarge || fleet.isLoading || byId("content").hidden) requestRender();
  else newsTimer ??= setTimeout(requestRender, LARGE_FLEET_NEWS_WAIT_MS);
}

function render(): void {
  isRenderDue = false;
  clearTimeout(newsTimer);
  newsTimer = undefined;
  const { gateway } = fleet;
  const { board } = router.view;
  const title = [outage?.title, board, "driftlock"].filter(Boolean).join(" · ");
  if (document.title !== title) document.title = title;
  if (gateway === undefined) return;
  if (fleet.isLoading) {
    return setText(byId("loading"), `Loading… ${formatCount(fleet.boards.size)} boards so far`);
  }
  const broker = gateway.brokers?.find(({ state }) => state === "in use");
  const through = broker === undefined ? "" : ` · through ${broker.url}`;
  setText(byId("site"), `${gateway.prefix}/ · era ${gateway.era}${through}`);
  byId("loading").hidden = true;
  byId("content").hidden = false;
  pages.show(board, () =>
    board === "" ? drawInPlace(router.isPaused, () => showFleet(gateway)) : boardPage.show(gateway),
  );
}

function showFleet(gateway: GatewayStatus): void {
  const rows = fleet.boardsById.map(({ row }) => row);
  byId("empty").hidden = rows.length > 0;
  byId("boards").hidden = rows.length === 0;
  showTiles(byId("headline"), headlineTiles(rows, gateway));
  showAttention(rows, gateway, router);
  groupPanel.show(fleet.groups, router.isPaused);
  boardBrowser.show(gateway);
  eventPanel.show(gateway);
  verifyPanel.show(gateway);
}

function showConnection(present: Outage | undefined): void {
  outage = present;
  const badge = byId("connection");
  setText(badge, outage?.title ?? "Live");
  badge.dataset.tone = outage ? "bad" : "good";
  requestRender();
  byId("content").classList.toggle("stale", outage !== undefined);
  byId("disconnected").hidden = outage === undefined;
  byId("loading").hidden = outage !== undefined || !byId("content").hidden;
  if (outage === undefined) return;
  const age =
    fleet.gateway && ` The figures below are from ${formatTimeOfDay(fleet.gateway.nowMs)}.`;
  setText(byId("disconnected"), outage.cause + (age ?? ""));
}

byId("resort-attention").addEventListener("click", () => {
  sortAttentionAgain();
  requestRender();
});
onThemeChange(requestRender);
void followFeed((message) => {
  fleet.apply(message);
  if (message.type === "snapshot") eventPanel.reconnect();
  // Until a snapshot is whole, the figures on show are still the old ones.
  if (message.type === "snapshot" && byId("content").hidden) showConnection(undefined);
  else if (outage && !fleet.isLoading) showConnection(undefined);
  requestRenderOfNews();
}, showConnection);
