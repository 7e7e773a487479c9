/** Transcripts of the sender. Each line is a message's body, and `*` marks one that is retained. */
import { crc32 } from "node:zlib";
import { expect, test } from "vitest";
import { readSigned, sign } from "../../../toolchain/update/messages.js";
import { type Outgoing, Sender, type SenderJob } from "../../../toolchain/update/sender.js";

const KEY = "0123456789abcdef0123456789abcdef";
const APP = { name: "driftlock.app", text: "a,\xff" };
const PLAN = `P,5,1,driftlock.app,3,${crc32(Buffer.from(APP.text, "latin1"))}`;
const INVENTORY = "1,ESP32,4000,14,1,90000,mqtt://hub:1883,0,00000000";
const CLEARED = "*";

function startDesk(job: Partial<SenderJob> = {}, isAsleep = false) {
  let [counter, nowMs] = [4, 0];
  const sender = new Sender({
    key: KEY,
    nextCounter: (least) => (counter = Math.max(counter, least) + 1),
    planFor: () => ({ changed: [APP], unchanged: [] }),
    syncMs: 30_000,
    steadyMs: 10_000,
    ...job,
  });
  const spell = (sent: Outgoing[]) =>
    sent.map(({ payload, retain }) => {
      const read = readSigned(KEY, payload);
      const body = read ? [read.kind, read.counter, read.step, ...read.fields].join() : payload;
      return (retain ? "*" : "") + body;
    });
  const desk = {
    sender,
    hear(body: string, key = KEY) {
      const [kind, given, step, ...fields] = body.split(",");
      return desk.hearRaw(sign(key, { kind, counter: Number(given), step: Number(step), fields }));
    },
    hearRaw: (payload: string) => spell(sender.take(payload, nowMs)),
    wait(spanMs: number) {
      const sent = [];
      for (const endMs = nowMs + spanMs; nowMs < endMs; ) sent.push(...sender.tick((nowMs += 250)));
      return spell(sent);
    },
    sleeps: (is: boolean) => spell(sender.noteAsleep(is, nowMs)),
    cancel: () => spell(sender.cancel(nowMs)),
    /** Up to the plan. */
    begin() {
      desk.hear("s,5,0,4,flashed,");
      desk.hear(`i,5,0,${INVENTORY}`);
      desk.hear("s,5,0,5,receiving,");
      return desk.hear(`i,5,0,${INVENTORY}`);
    },
  };
  desk.sleeps(isAsleep);
  return { ...desk, first: spell(sender.tick(0)) };
}

test("an update takes each step once it is answered, and repeats one that is not", () => {
  const desk = startDesk();
  expect(desk.first).toEqual(["*Q,5,0"]);
  expect(desk.begin()).toEqual([PLAN]);
  expect(desk.wait(2000)).toEqual([PLAN, "Q,5,0"]);
  expect(desk.hear("k,5,1")).toEqual([`D,5,2,0,0,${APP.text}`]);
  // An old answer, another update's, and one under another key.
  const strays = [desk.hear("k,5,1"), desk.hear("k,4,2"), desk.hear("k,5,2", "other")];
  expect(strays.flat()).toEqual([]);
  expect(desk.hear("k,5,2")).toEqual(["C,5,3,30000,10000"]);
  // The commit's answer is lost.
  expect(desk.hear("s,5,3,5,trial,")).toEqual([]);
  expect(desk.hear("s,5,0,5,kept,")).toEqual([CLEARED]);
  expect(desk.sender.outcome?.kind).toBe("kept");
});

test("a board that is unchanged or unfit is never asked to restart", () => {
  const refuse = () => {
    throw new Error("Too full");
  };
  const outcomes = [() => ({ changed: [], unchanged: [] }), refuse].map((planFor) => {
    const desk = startDesk({ planFor });
    desk.hear("s,5,0,4,kept,");
    expect(desk.hear(`i,5,0,${INVENTORY}`)).toEqual([CLEARED]);
    return desk.sender.outcome?.kind;
  });
  expect(outcomes).toEqual(["unchanged", "unfit"]);
});

test("a restored folder counts on from the board's counter, awake or asleep", () => {
  expect(startDesk().hear("s,5,0,90,kept,")).toEqual(["*I,91,0"]);
  expect(startDesk({}, true).hear("s,5,0,90,kept,")).toEqual(["*B,91,0"]);
  // The very counter that the lost folder used last is no success of this update.
  expect(startDesk({}, true).hear("s,5,0,5,kept,")).toEqual(["*B,6,0"]);
});

test("a cut starts it again under a new counter, three times in all", () => {
  const desk = startDesk();
  desk.begin();
  expect(desk.hear("s,5,0,5,failed,interrupted")).toEqual(["*B,6,0"]);
  expect(desk.hear("s,6,0,6,failed,interrupted")).toEqual(["*B,7,0"]);
  expect(desk.hear("s,7,0,7,failed,interrupted")).toEqual([CLEARED]);
  expect(desk.sender.outcome).toEqual({ kind: "failed", cause: "interrupted" });
});

test("a sleeper is waited for as long as it sleeps, but not through wake after wake", () => {
  const desk = startDesk({}, true);
  expect(desk.first).toEqual(["*B,5,0"]);
  desk.wait(3_600_000);
  expect(desk.sender.outcome).toBeUndefined();
  for (const is of [false, true, false, true, false, true]) desk.sleeps(is);
  expect(desk.wait(250)).toEqual([CLEARED]);
  expect(desk.sender.outcome?.kind).toBe("silent");
});

test("an unsigned hint is believed only if no signed answer follows", () => {
  const [believed, overruled] = [startDesk(), startDesk()];
  for (const desk of [believed, overruled]) desk.hearRaw("u!");
  overruled.hear("s,5,0,4,kept,");
  overruled.hearRaw("u-");
  for (const desk of [believed, overruled]) desk.wait(10_000);
  expect(believed.sender.outcome?.kind).toBe("wrong key");
  expect(overruled.sender.outcome).toBeUndefined();
});

test("a stop tells the board until its old app is back, and leaves nothing retained", () => {
  const desk = startDesk();
  desk.begin();
  expect(desk.cancel()).toEqual(["*X,5,0", "Q,5,0"]);
  expect(desk.hear("s,5,0,5,working,")).toEqual([]);
  expect(desk.hear("s,5,0,5,failed,interrupted")).toEqual([CLEARED]);
  expect(desk.sender.outcome).toEqual({ kind: "cancelled", phase: "sending" });
  expect(startDesk({}, true).cancel()).toEqual([CLEARED]);
});

test.each(["s,5,0,3,receiving,", "s,5,0,9,trial,"])("%s is another desk's update", (status) => {
  const desk = startDesk();
  expect(desk.hear(status)).toEqual([CLEARED]);
  expect(desk.sender.outcome?.kind).toBe("busy");
});
