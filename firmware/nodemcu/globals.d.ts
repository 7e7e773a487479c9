/** The part of NodeMCU's API that a TypeScript app may use without declaring it. */

interface NodeMcuTimer {
  alarm(intervalMs: number, mode: number, fn: (this: void, timer: NodeMcuTimer) => void): boolean;
  stop(): boolean;
  unregister(): void;
}

/** @noSelf */
declare namespace tmr {
  const ALARM_SINGLE: number, ALARM_SEMI: number, ALARM_AUTO: number;
  function create(): NodeMcuTimer;
  function now(): number;
  function delay(durationUs: number): void;
}

/** @noSelf */
declare namespace gpio {
  const INPUT: number, OUTPUT: number, INT: number, PULLUP: number, HIGH: number, LOW: number;
  function mode(pin: number, mode: number, pull?: number): void;
  function read(pin: number): number;
  function write(pin: number, level: number): void;
  function trig(
    pin: number,
    edge: "up" | "down" | "both" | "none",
    fn?: (this: void, level: number, whenUs: number) => void,
  ): void;
}

/** @noSelf */
declare namespace node {
  function dsleep(durationUs: number): void;
  function dsleepMax(): number;
  function random(max?: number): number;
  function restart(): void;
}

declare function print(this: void, ...values: unknown[]): void;
