/** What sets this gateway apart from others on one broker: its login, its folder and its eras. */
import { createHash, randomInt, randomUUID } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { reserveEra } from "../era-store.js";
import { isBoardId } from "../services/messages.js";
import { createStored, readOrCreateStored } from "../stored-file.js";

const FOLDER_FILE = z.object({ id: z.uuid() });
const ERA_GAP_MAX = 1_000_000;

/** Each site has its own, so that the entries of several fit in one password file. */
export function gatewayLoginName(prefix: string): string {
  const name = `${prefix}-gateway`;
  if (isBoardId(name)) return name;
  return `${createHash("sha256").update(prefix).digest("hex").slice(0, 12)}-gateway`;
}

export function loadFolderId(dataDir: string): string {
  const make = (): { id: string } => ({ id: randomUUID() });
  return readOrCreateStored(join(dataDir, "folder-id.json"), FOLDER_FILE, make).id;
}

/**
 * Puts the folder's next era above an earlier gateway's. The random gap also parts the eras of
 * gateways that a split cluster, or a broker that lost its retained messages, hid from each other.
 */
export function skipEras(dataDir: string, earlierEra: number): void {
  const era = Math.max(earlierEra, reserveEra(dataDir)) + randomInt(ERA_GAP_MAX);
  createStored(join(dataDir, "eras", `${era}.json`), { era });
}
