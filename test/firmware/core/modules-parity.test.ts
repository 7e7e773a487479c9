/** Each module against its builds, in one process, since the Lua compiler is slow to load. */
import { describe } from "vitest";

describe("order", async () => void (await import("./order/parity.js")));
describe("mutex", async () => void (await import("./mutex/parity.js")));
describe("snapshot", async () => void (await import("./snapshot/parity.js")));
describe("peer", async () => void (await import("./peer/parity.js")));
