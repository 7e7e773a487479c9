import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "playwright-core";
import sirv from "sirv";
import { expect, onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { packagePath } from "../../../toolchain/package-path.js";
import type { FeedSnapshot } from "../../../gateway/http/feed-types.js";
import { PATIENTLY } from "../../support/scratch.js";
import { stored, update } from "../fixtures.js";

export const textsOf = (page: Page, selector: string) =>
  expect.poll(() => page.locator(selector).filter({ visible: true }).allTextContents(), PATIENTLY);

/** For each chart, whether any pixel has the theme's colour for a series. */
export function chartsShowing(page: Page, series: string) {
  return page.locator("#charts canvas").evaluateAll((canvases: HTMLCanvasElement[], name) => {
    const colour = getComputedStyle(document.body).getPropertyValue(`--${name}`);
    const wanted = colour.match(/\w\w/g).map((hex) => Number.parseInt(hex, 16));
    return canvases.map((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const isWanted = (at: number) => wanted.every((part, i) => Math.abs(data[at + i] - part) < 8);
      for (let at = 0; at < data.length; at += 4) if (data[at + 3] > 0 && isWanted(at)) return true;
      return false;
    });
  }, series);
}

/** The built page, on a feed that says what a healthy demo never would. */
export async function serveFeed(first: FeedSnapshot) {
  const feed = {
    url: "",
    /** Goes out with every update. */
    rows: [] as FeedSnapshot["rows"],
    /** The answer for any board, or the text of a refusal. */
    history: stored() as object | string,
    historyQueries: [] as Record<string, string>[],
  };
  const serveFile = sirv(packagePath("dist/web"), { dev: true });
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, feed.url);
    if (pathname === "/api/status") return response.end(JSON.stringify(first.gateway));
    if (pathname === "/api/console") {
      return response.end(JSON.stringify({ state: "asking", notice: "", entries: [], next: "" }));
    }
    if (pathname === "/api/history") {
      feed.historyQueries.push(Object.fromEntries(searchParams));
      if (typeof feed.history === "string") return response.writeHead(503).end(feed.history);
      return response.end(JSON.stringify(feed.history));
    }
    serveFile(request, response);
  });
  new WebSocketServer({ server }).on("connection", (socket) => {
    socket.send(JSON.stringify(first));
    const news = () => update({ gateway: first.gateway, rows: feed.rows, hasMore: first.hasMore });
    const timer = setInterval(() => socket.send(JSON.stringify(news())), 250);
    socket.on("close", () => clearInterval(timer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  feed.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return feed;
}
