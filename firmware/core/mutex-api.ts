/** What an app sees of `driftlock-mutex`. A grant has no lease, so it is never lost. */
import type { Group } from "./group-api.js";

export type { Grant, LockOptions } from "./group-api.js";

export type Mutex = Pick<Group, "lock">;
