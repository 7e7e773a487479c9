import { expect, test } from "vitest";
import { startBench } from "../gateway/bench.js";
import { runDemo } from "./demo-process.js";

const FAULT = "api/demo/fault?id=crystal-power-save&kind=cut";

test("a demo's fault needs POST from its own page, a known kind and a known board", async () => {
  const url = await runDemo("--boards", "1").url();
  const own = { origin: new URL(url).origin };
  const statusOf = async (path: string, method: string, headers = {}) =>
    (await fetch(url + path, { method, headers })).status;
  const running = async () => (await (await fetch(`${url}api/status`)).json()).demoFaults;

  expect(await statusOf(FAULT, "GET", own)).toBe(405);
  expect(await statusOf(FAULT, "POST")).toBe(403);
  expect(await statusOf(FAULT, "POST", { origin: "http://site.test" })).toBe(403);
  expect(await statusOf(FAULT, "POST", { origin: "null" })).toBe(403);
  expect(await statusOf(FAULT.replace("cut", "melt"), "POST", own)).toBe(400);
  expect(await statusOf(FAULT.replace("crystal", "ghost"), "POST", own)).toBe(404);
  expect(await running()).toEqual([]);

  for (let press = 0; press < 2; press++) expect(await statusOf(FAULT, "POST", own)).toBe(204);
  expect(await running()).toMatchObject([{ id: "crystal-power-save", kind: "cut" }]);
});

test("a real gateway has no such route", async () => {
  const url = (await startBench()).gateway.dashboardUrl;
  const headers = { origin: new URL(url).origin };
  const posted = await fetch(url + FAULT, { method: "POST", headers });
  expect([posted.status, posted.headers.get("allow")]).toEqual([405, "GET, HEAD"]);
  expect((await fetch(url + FAULT)).status).toBe(404);
  expect(await (await fetch(`${url}api/status`)).json()).not.toHaveProperty("demoFaults");
});
