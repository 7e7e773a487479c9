import { expect, test, vi } from "vitest";
import { openLink } from "../../../toolchain/flash/console/link.js";
import { FREE_VARIABLES_MIN, Stamper } from "../../../toolchain/verify/stamper.js";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { withModule } from "../flash/real-board.js";
import { CONNECT, CONSOLE_PASSWORD, openCable, startSite } from "../flash/rig.js";
import { eventually } from "../../gateway/rig.js";
import { describeOnEspruino, startEspruino } from "../../support/espruino.js";

/** Linux has no pins that move, so the app calls any watch itself, and prints what the board holds. */
const APP = `${CONNECT}pinMode(D4,"input_pulldown");E.setPassword("${CONSOLE_PASSWORD}");E.lockConsole();
setInterval(function(){
  var root=global["\\xFF"],t=getTime(),watches=0;
  root.watches.forEach(function(w){watches++;w.cb({state:true,time:t-0.02});w.cb({state:false,time:t,lastTime:t-0.02})});
  print("holds",typeof driftlockVerify,watches,getPinMode(D4),process.memory().usage);
  print("relock",typeof driftlockRelock);
},50);`;

/** Keys come by a socket, since the Linux target now and then garbles its standard input. */
const consoleFrom = (device: string) => `var keys="";
LoopbackB.on("data",function(text){USB.write(text)});
LoopbackA.setConsole(true);
require("net").connect({host:"127.0.0.1",port:${new URL(device).port}},function(socket){
  socket.on("data",function(text){keys+=text});
  setInterval(function(){LoopbackB.write(keys.substr(0,64));keys=keys.substr(64)},2);
  setTimeout(print,100,"typing");
});`;

async function startStamper() {
  const { broker, dataDir } = await startSite();
  const rating = { tolerancePpm: 500, stabilityPpm: 500 };
  const settings = { id: "lamp", broker, rating, ...issueCredentials(dataDir, "lamp") };
  const store = (name: string, text: string) =>
    `require("Storage").write("${name}",${JSON.stringify(text)});`;
  const keyboard = await openCable(() => {});
  const cable = await openCable((keys) => keyboard.print(keys));
  const { child } = startEspruino(
    withModule() +
      store("driftlock.json", JSON.stringify(settings)) +
      consoleFrom(keyboard.device) +
      APP,
  );
  const board = { cable, printed: "" };
  child.stdout.on("data", (text) => {
    board.printed += text;
    cable.print(text);
  });
  await eventually(() => expect(board.printed).toContain("typing"));
  const stamper = new Stamper({ id: "lamp", device: board.cable.device, config: {} }, "D4", true);
  await stamper.open(() => CONSOLE_PASSWORD, 30_000, new AbortController().signal);

  /** Waits for the app to print this, and gives the variables in use. */
  const holds = (what: string) => {
    board.printed = "";
    return vi.waitUntil(
      () => Number(new RegExp(`holds ${what} (\\d+)\r`).exec(board.printed)?.[1]),
      { timeout: 30_000 },
    );
  };
  const expectLocked = async () => {
    const link = await openLink(board.cable.device);
    link.write("1\n");
    return vi.waitFor(() => expect(board.printed).toContain("Invalid password"), {
      timeout: 30_000,
    });
  };
  const relocks = (isDue: boolean) => {
    board.printed = "";
    return eventually(() =>
      expect(board.printed).toContain(`relock ${isDue ? "number" : "undefined"}`),
    );
  };
  return { stamper, holds, relocks, expectLocked };
}

describeOnEspruino("the stamping code", () => {
  test("stamps in whole microseconds, drives, and gives back the pin and the lock", async () => {
    const { stamper, holds, expectLocked } = await startStamper();
    const before = await holds("undefined 0 input_pulldown");
    await stamper.install();
    await stamper.drive(1);
    await holds("object 1 output");
    const [{ nowUs, widthUs, bounds }] = await stamper.collect();
    expect(Math.abs(nowUs / 1000 - Date.now())).toBeLessThan(30_000);
    expect(bounds.earliestUs).toBeLessThanOrEqual(nowUs);
    expect(bounds.latestUs).toBeGreaterThanOrEqual(nowUs);
    expect([nowUs % 1, widthUs, bounds.era % 1]).toEqual([0, 20_000, 0]);
    expect(bounds.era).toBeGreaterThan(0);
    const used = (await holds("object 1 output")) - before;
    // A real board's variables are under half the size.
    expect(2 * used).toBeLessThan(FREE_VARIABLES_MIN);
    expect(await stamper.close()).toBe(true);
    await holds("undefined 0 input_pulldown");
    await expectLocked();
  });

  test("does the same by its own deadline", async () => {
    const { stamper, holds, relocks, expectLocked } = await startStamper();
    // Until the code is in, a timer would lock the console after a command that is killed.
    await relocks(true);
    await stamper.install(1500);
    await relocks(false);
    await stamper.drive(1);
    await holds("undefined 0 input_pulldown");
    await expectLocked();
  });
});
