/**
 * What is typed into a board. It lives in RAM, under one global name. Each piece is a short line,
 * since the console has no flow control, and may run twice, since a lost answer is asked for again.
 */
const NAME = "driftlockVerify";

/** Two already spoil a round, and a noisy wire must not fill the board's memory. */
const STAMPS_MAX = 2;

/** `connect()` replaces `setTime`. To call it before the app has would start the clock. */
export const CLOCK_STATE = oneLine(`(function (loaded) {
  var isPeer = loaded.indexOf("driftlock-peer") >= 0;
  if (Object.keys(global).indexOf("setTime") < 0) return null;
  if (!isPeer && loaded.indexOf("driftlock") < 0) return null;
  var clock = require(isPeer ? "driftlock-peer" : "driftlock").connect();
  return { id: clock.id, status: clock.status(), isPeer: isPeer };
})(Modules.getCached())`);

/** The pin's `mode` is null if the board has no such pin. */
export function survey(pin: string): string {
  return oneLine(`({
    board: process.env.BOARD,
    freeVariables: process.memory().free,
    isTaken: !!global.${NAME},
    mode: typeof ${pin} == "undefined" ? null : getPinMode(${pin}) || ""
  })`);
}

export interface StampingPlan {
  /** Tells this run's code from another's. */
  run: number;
  pin: string;
  isPeer: boolean;
  locksConsole: boolean;
  /** The code removes itself once the host has been silent for this long. */
  leaseMs: number;
}

/** The way out comes first, so that nothing is changed that the board would not undo by itself. */
export function installSteps({ run, pin, isPeer, locksConsole, leaseMs }: StampingPlan): string[] {
  const first = `global.${NAME} || (function (v) {
    v.stop = function () {
      delete global.${NAME};
      clearTimeout(v.timer);
      if (v.watch) clearWatch(v.watch);
      if (v.mode) pinMode(${pin}, v.mode, v.isAuto);
      ${locksConsole ? "E.lockConsole();" : ""}
    };
    v.timer = setTimeout(v.stop, ${leaseMs});
  })(global.${NAME} = { run: ${run}, stamps: [], edges: 0 }), 1`;
  // Whole microseconds are printed exactly, and fractions are not. 0 stands for no answer.
  const stamp = `v.onEdge = function (e) {
    v.edges++;
    if (e.state) {
      var b = v.clock.bounds(e.time) || { earliest: 0, latest: 0, era: 0 };
      v.rise = [Math.round((v.clock.now(e.time) || 0) * 1000),
        Math.floor(b.earliest * 1000), Math.ceil(b.latest * 1000), b.era];
    } else if (v.rise && v.stamps.length < ${STAMPS_MAX}) {
      v.stamps.push(v.rise.concat(Math.round((e.time - e.lastTime) * 1000000)));
    }
    if (!e.state) v.rise = 0;
  };`;
  const collect = `v.clock = require("driftlock${isPeer ? "-peer" : ""}").connect();
  v.collect = function (round) {
    clearTimeout(v.timer);
    v.timer = setTimeout(v.stop, ${leaseMs});
    if (round != v.round) { v.round = round; v.held = v.stamps; v.stamps = []; }
    return [v.held, v.edges, v.clock.status(), getPinMode(${pin})];
  };`;
  // A read resets a mode that is automatic. Once the mode is fixed, the app's writes cannot drive the pin.
  const watch = `if (!v.mode) {
    v.mode = getPinMode(${pin}) || "input";
    digitalRead(${pin});
    v.isAuto = getPinMode(${pin}) == "input";
    pinMode(${pin}, "input_pullup");
    v.watch = setWatch(v.onEdge, ${pin}, { repeat: true, edge: "both", debounce: 0 });
  }
  if (!v.watch) throw "${pin} cannot be watched";`;
  return [oneLine(first), ...[stamp, collect, watch].map((step) => inRun(run, step))];
}

export function collectRound(run: number, round: number): string {
  return inRun(run, `return v.collect(${round});`);
}

/** It comes after `setWatch`, which makes an ESP32's pin an input. */
export function drive(run: number, pin: string, level: 0 | 1): string {
  const mode = `if (getPinMode(${pin}) != "output") pinMode(${pin}, "output");`;
  return inRun(run, `${mode} digitalWrite(${pin}, ${level});`);
}

export function remove(run: number): string {
  return inRun(run, "v.stop();");
}

/** Gives 0, and runs nothing, on a board that no longer holds this run's code. */
function inRun(run: number, statements: string): string {
  return oneLine(`(function (v) {
    if (!v || v.run != ${run}) return 0;
    ${statements}
    return 1;
  })(global.${NAME})`);
}

/** No string in this file has a space beside punctuation. */
function oneLine(code: string): string {
  return code.replace(/\s+/g, " ").replace(/ ?([^\w\s"]) ?/g, "$1");
}
