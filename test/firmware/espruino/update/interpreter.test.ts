import { expect, onTestFinished, test } from "vitest";
import { connectAsOperator } from "../../../../cli/operator.js";
import { findUpdateKey } from "../../../../gateway/data-folder/credentials.js";
import { nextUpdateCounter } from "../../../../gateway/data-folder/update-counter.js";
import type { StorageFile } from "../../../../toolchain/install/installer.js";
import { type Outgoing, Sender } from "../../../../toolchain/update/sender.js";
import { eventually } from "../../../support/scratch.js";
import {
  describeOnConsole,
  startRealBoard,
  withModule,
} from "../../../toolchain/flash/real-board.js";
import { startSite } from "../../../toolchain/flash/rig.js";
import { APP, appOnly, everyKindOfChange, isAppCode } from "./files.js";

describeOnConsole("the updater on the real interpreter", () => {
  test("it installs, outlives a kill, rolls back a throw, undoes, and gives way to flash", async () => {
    const { flash, dataDir, broker } = await startSite();
    const board = await startRealBoard(
      `${withModule()}require("Storage").open("log","w").write("mine");`,
    );
    const node = { device: board.cable.device, app: APP("old"), config: { level: 1 } };
    expect((await flash(node)).message).toMatch(/^synced/);
    const client = await connectAsOperator({ broker, prefix: "driftlock", data: dataDir });
    onTestFinished(() => void client.end(true));
    await client.subscribeAsync("driftlock/app/lamp");

    /** `onPhase` may return true, to leave the board where it is. */
    async function update(changed?: StorageFile[], onPhase?: (phase: string) => unknown) {
      const sender = new Sender({
        key: findUpdateKey(dataDir, "lamp")!,
        nextCounter: (least) => nextUpdateCounter(dataDir, least),
        planFor: changed && (() => ({ changed, unchanged: [] })),
        syncMs: 20_000,
        steadyMs: 300,
      });
      const send = (messages: Outgoing[]) => {
        for (const { payload, retain } of messages)
          client.publish("driftlock/desk/lamp", payload, { retain });
      };
      let isLeft = false;
      client.removeAllListeners("message").on("message", (_topic, payload) => {
        if (isLeft) return;
        const next = sender.take(payload.toString("latin1"), Date.now());
        isLeft = onPhase?.(sender.progress.fraction > 0 ? "halfway" : "before") === true;
        if (!isLeft) send(next);
      });
      await eventually(() => {
        if (!isLeft) send(sender.tick(Date.now()));
        expect(isLeft || sender.outcome).toBeTruthy();
      });
      return sender.outcome;
    }
    const lastApp = () => board.printed.match(/(old|new) \d/g)?.at(-1);
    const changed = everyKindOfChange({ rating: { tolerancePpm: 600, stabilityPpm: 50 } } as never);
    const isHalfway = (phase: string) => phase === "halfway";

    await update(changed, isHalfway);
    await board.powerOff();
    board.powerOn();
    await eventually(() => expect(lastApp()).toBe("old 1"));

    expect(await update(appOnly(APP("new", "\nnull.x")))).toEqual({
      kind: "failed",
      cause: expect.stringMatching(/^threw r1,.*,2:\d+,.*Error/),
    });
    expect(await update(changed)).toMatchObject({ kind: "kept" });
    expect(lastApp()).toBe("new 2");
    expect(await update()).toEqual({ kind: "undone" });
    expect(lastApp()).toBe("old 1");

    await update(changed, isHalfway);
    expect((await flash(node)).message).toMatch(/^synced/);
    expect(lastApp()).toBe("old 1");
    const [names, log] = await board.examine('[s.list(),s.open("log","r").read(9)]');
    expect([names.filter((name: string) => /\.(old|updating)|edges/.test(name)), log]).toEqual([
      [],
      "mine",
    ]);
    expect(names.findIndex(isAppCode)).toBeGreaterThan(names.indexOf("driftlock-update-mover"));
  });
});
