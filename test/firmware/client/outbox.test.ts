import { connectAsync } from "mqtt";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { openOutbox } from "../../../firmware/client/node.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { eventually } from "../../support/scratch.js";
import { closed, next, startSite } from "./site.js";

beforeEach(withoutThreads);

async function startListening() {
  const site = await startSite();
  const { broker, username, password } = site.settingsFor("reader");
  const reader = await connectAsync(broker, { clientId: "reader", username, password });
  onTestFinished(() => reader.endAsync(true));
  const heard: string[] = [];
  reader.on("message", (topic, payload) => heard.push(`${topic} ${payload.toString("hex")}`));
  await reader.subscribeAsync("log/#");
  return { site, heard };
}

test("what one run leaves, the next delivers in order, and `close` waits for it", async () => {
  const { site, heard } = await startListening();
  const long = "x".repeat(5000);
  const sent = [
    "21 °C",
    "",
    1.5,
    new Uint8Array([0, 255, 35]),
    long,
    ...Array(8).fill("y".repeat(500)),
  ];
  const left = new Map<string, string>();
  const storeOn = (files: typeof left) => ({
    load: (name: string) => files.get(name),
    save: (name: string, text: string) => void files.set(name, text),
  });
  const firstFiles = new Map<string, string>();
  const first = site.start("first", { store: storeOn(firstFiles) });
  for (const data of sent) expect(openOutbox(first).send("log/tür", data)).toBe(true);
  // As after a kill: the next run has the files, and this one sends nothing.
  for (const [name, text] of firstFiles) left.set(name, text);
  vi.spyOn(console, "warn").mockImplementation(() => {});
  firstFiles.clear();
  const clock = site.start("a", { store: storeOn(left) });
  const outbox = openOutbox(clock);
  expect(outbox.waiting).toBe(sent.length);
  await next(clock, "sync");
  await closed(clock);
  expect([outbox.waiting, outbox.refused]).toEqual([0, 0]);
  const hexOf = (data: unknown) =>
    Buffer.from(data instanceof Uint8Array ? data : String(data)).toString("hex");
  await eventually(() => expect(heard).toEqual(sent.map((data) => `log/tür ${hexOf(data)}`)));
  expect(
    [...left].filter(([name, text]) => name.startsWith("driftlock.out1") && text),
  ).toHaveLength(1);
});

test("its file keeps zero bytes and marks, and bad input throws", async () => {
  const { site, heard } = await startListening();
  const first = site.start("a");
  const outbox = openOutbox(first);
  expect(() => outbox.send("log/#", 1)).toThrow("bad topic");
  expect(() => outbox.send("log/a", {} as string)).toThrow("bad data");
  expect(() => outbox.send("log/a", "x".repeat(70_000))).toThrow("too large");
  for (const bytes of [1500, 1500, 1]) outbox.send("log/a", new Uint8Array(bytes));
  await eventually(() => expect(heard).toHaveLength(3));
  await closed(first);
  expect(heard[0]).toBe(`log/a ${"00".repeat(1500)}`);
  expect(() => outbox.send("log/a", 1)).toThrow("closed");
  expect(openOutbox(site.start("a")).waiting).toBe(0);
});
