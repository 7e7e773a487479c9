/** The report's recorders. What each one finishes with reaches the page as `run.parts[name]`. */
import type { PartContext, PartRecorder } from "./part.js";

export const PARTS = {
  // name: (context: PartContext) => new NameRecorder(context),
} satisfies Record<string, (context: PartContext) => PartRecorder<unknown>>;

type DataOf<Start> = Start extends (context: PartContext) => PartRecorder<infer Data>
  ? Data
  : never;

export type Parts = { [Name in keyof typeof PARTS]?: DataOf<(typeof PARTS)[Name]> };
