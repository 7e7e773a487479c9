/** The report's recorders. What each one finishes with reaches the page as `run.parts[name]`. */
import { ConsoleRecorder } from "./console-recorder.js";
import { LoadRecorder } from "./load-recorder.js";
import { PinRecorder } from "./pin-recorder.js";
import { SkewRecorder } from "./skew-recorder.js";
import { CutRecorder } from "./cut-recorder.js";
import { LockRecorder } from "./lock-recorder.js";
import { MutexRecorder } from "./mutex-recorder.js";
import type { PartContext, PartRecorder } from "./part.js";
import { PeerRecorder } from "./peer-recorder.js";
import { ReplicaRecorder } from "./replica-recorder.js";

export const PARTS = {
  pins: (context: PartContext) => new PinRecorder(context),
  skews: (context: PartContext) => new SkewRecorder(context),
  console: (context: PartContext) => new ConsoleRecorder(context),
  load: (context: PartContext) => new LoadRecorder(context),
  locks: (context: PartContext) => new LockRecorder(context),
  replicas: (context: PartContext) => new ReplicaRecorder(context),
  cuts: (context: PartContext) => new CutRecorder(context),
  mutexes: (context: PartContext) => new MutexRecorder(context),
  peers: (context: PartContext) => new PeerRecorder(context),
} satisfies Record<string, (context: PartContext) => PartRecorder<unknown>>;

type DataOf<Start> = Start extends (context: PartContext) => PartRecorder<infer Data>
  ? Data
  : never;

export type Parts = { [Name in keyof typeof PARTS]?: DataOf<(typeof PARTS)[Name]> };
