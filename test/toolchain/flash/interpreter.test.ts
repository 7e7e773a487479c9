import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { spawnCommand } from "../../cli/command.js";
import { eventually } from "../../support/scratch.js";
import { describeOnConsole, disguisedAs, startRealBoard, withModule } from "./real-board.js";
import { CONNECT, flashedNames, sideBySide, startSite } from "./rig.js";

const store = (name: string, code: string) => `require("Storage").write("${name}",${code});`;
const noWait = { waitsForSync: false };

describeOnConsole("flashing the real interpreter", () => {
  sideBySide("boards end up synced", {
    "one command flashes init's app over TCP and a pty, and it outlives a power cut": async () => {
      const { folder, dataDir, broker, rows } = await startSite();
      const own = store("notes", '"mine"') + store("driftlock.rate", '"1,5"');
      const [a, b] = await Promise.all([startRealBoard(own + withModule()), startRealBoard()]);
      await spawnCommand(["init"], folder);
      const nodes = [
        { id: "a", device: a.cable.device, app: "app.js" },
        { id: "b", device: await b.cable.pty(), app: "app.js" },
      ];
      writeFileSync(join(folder, "bench.yaml"), JSON.stringify({ broker, nodes }));

      const first = await spawnCommand(["flash", "--data", dataDir], folder);
      expect(first).toMatchObject({ code: 0, stderr: "" });
      expect(first.stdout).toMatch(/^a \(LINUX\): synced to .*\nb \(LINUX\): synced to .*\n$/);
      expect(await rows()).toMatchObject(Array(2).fill({ status: "synced", online: true }));

      const again = await spawnCommand(["flash", "--data", dataDir, "--only", "b"], folder);
      // The journal is not counted.
      const count = flashedNames("driftlock-pins").length - 1;
      expect(again.stdout).toMatch(new RegExp(`^b .* Wrote nothing; ${count} unchanged.\n$`));

      expect(await a.examine('[s.list().sort(),s.read("notes"),s.read("driftlock.rate")]')).toEqual(
        [flashedNames("driftlock-pins", "driftlock.rate", "notes"), "mine", "1,5"],
      );
      a.powerOn();
      await eventually(() => expect(a.printed).toContain("a is synced to within"));
    },

    "an interrupted upload runs no half-written code, and the next one mends it": async () => {
      const { flash } = await startSite();
      const board = await startRealBoard();
      const node = {
        device: board.cable.device,
        app: `${CONNECT}function onInit(){print("began",clock.id,"é".length)}`,
      };
      board.cable.cutAfter(12_000);
      expect((await flash(node)).message).toMatch(/was lost.*run the same command again/);
      await board.powerOff();
      board.powerOn();
      await eventually(() => expect(board.printed).toContain("the last flash was interrupted"));
      // This time the board stays on, with half a line typed.
      board.cable.cutAfter(10_000);
      expect((await flash(node)).ok).toBe(false);
      expect(await flash(node)).toMatchObject({
        message: expect.stringContaining("synced"),
        ok: true,
        installed: { written: expect.arrayContaining(["driftlock", "driftlock.app"]) },
      });
      expect(board.printed).toContain("began lamp 2");
    },

    "the code goes ahead of an old log, and stays put through compactions": async () => {
      const { flash } = await startSite();
      const log = 'require("Storage").open("log","w").write("x".repeat(900));';
      const board = await startRealBoard(log + withModule());
      // The hash covers each file's address.
      const app = `${CONNECT}var S=require("Storage"),CODE=/^driftlock$|app$|bootcde/;
        var before=S.hash(CODE),length=S.open("log","r").getLength();
        S.open("log","r").erase();S.compact();print("log",length,S.hash(CODE)==before?"stayed":"moved");`;
      expect(await flash({ device: board.cable.device, app })).toMatchObject({ ok: true });
      expect(board.printed).toContain("log 900 stayed");
    },

    "a board that misses three greetings is not made to quit by the breaks": async () => {
      const { flash } = await startSite();
      const { cable } = await startRealBoard(withModule());
      let missed = 0;
      const isMissed = (keys: string) => keys.includes("\x10") && missed++ < 3;
      cable.tamper = (keys) => (isMissed(keys) ? "\n" : keys);
      expect(await flash({ device: cable.device }, noWait)).toMatchObject({ ok: true });
    },

    "a board that is stuck in a loop at boot is taken over": async () => {
      const { flash } = await startSite();
      const board = await startRealBoard(
        withModule() + store(".boot1", '"var kept=1"') + store(".bootrst", '"while(1);"'),
      );
      const confirmReplace = vi.fn(async () => {});
      const node = { device: board.cable.device };
      expect(await flash(node, { confirmReplace })).toMatchObject({ ok: true });
      expect(confirmReplace.mock.calls).toEqual([["lamp", ".bootrst"]]);
      expect(await board.examine("s.list(/^.boot/).sort()")).toEqual([".boot1", ".bootcde"]);
    },
  });

  sideBySide("failures are explained", {
    "refusals leave Storage as it was": async () => {
      const { flash } = await startSite();
      const filled = 'require("Storage").write("log","x",0,require("Storage").getFree()-4000);';
      const cases = [
        [filled, /Storage is too full: .* need \d+ bytes.*Erase files/, "log"],
        [store(".bootcde", '"var mine=1"'), /Asked about .bootcde/, ".bootcde"],
        [disguisedAs("PUCKJS"), /"PUCKJS", for which there is no profile/, ".boot0"],
        [disguisedAs("ESP32", "2v19"), /needs 2v20 or later/, ".boot0"],
      ] as const;
      await Promise.all(
        cases.map(async ([setUp, message, file]) => {
          const board = await startRealBoard(setUp);
          expect((await flash({ device: board.cable.device })).message).toMatch(message);
          expect(await board.examine("[s.list(),s.getStats().trashCount]")).toEqual([[file], 0]);
        }),
      );
    },

    "a board that does not sync says why": async () => {
      const { flash, broker } = await startSite();
      const connectWith = (settings: object) =>
        `require("driftlock").connect(${JSON.stringify(settings)})`;
      const nowhere = `mqtt://127.0.0.1:${await lastingPort()}`;
      const cases = [
        [
          // Not in a timer: Espruino loses that error's text if one of the clock's is due too.
          `${CONNECT}throw new Error("oops")`,
          /app threw .*oops/,
          60_000,
        ],
        [connectWith({ password: "wrong" }), `${broker} refused the login of the board`, 60_000],
        [connectWith({ broker: nowhere }), "gateway is unreachable from the board", 3000],
      ] as const;
      const wrongWifi = async () => {
        const { cable } = await startRealBoard(withModule() + disguisedAs("ESP32"));
        const options = {
          bench: { wifi: { ssid: "shed" } },
          wifiPassword: "hunter22",
        };
        const { message } = await flash({ device: await cable.pty() }, options);
        expect(message).toMatch(/cannot join "shed" .*bad_password.*DRIFTLOCK_WIFI_PASSWORD/);
      };
      await Promise.all([
        wrongWifi(),
        ...cases.map(async ([app, message, timeoutMs], index) => {
          const { cable } = await startRealBoard(withModule());
          const result = await flash({ id: `b${index}`, device: cable.device, app }, { timeoutMs });
          expect(result).toMatchObject({ ok: false, message: expect.stringMatching(message) });
        }),
      ]);
    },

    "an ESP that is flashed over TCP is locked, and only its password opens it": async () => {
      const { flash } = await startSite();
      const board = await startRealBoard(withModule() + disguisedAs("ESP32C3_IDF4"));
      const { device } = board.cable;
      expect(await flash({ device })).toMatchObject({ ok: true, installed: { board: "ESP32C3" } });
      const guess = { ...noWait, consolePassword: () => "guess" };
      expect((await flash({ device }, guess)).message).toMatch(/console has a password/);
      // A refusal must not leave it open.
      expect((await flash({ device, board: "ESP32" })).message).toMatch(/is ESP32C3, not ESP32/);
      expect((await flash({ device }, guess)).message).toMatch(/console has a password/);
      const again = await flash({ device }, noWait);
      expect(again, again.message).toMatchObject({
        ok: true,
        installed: { written: [] },
      });
    },
  });
});
