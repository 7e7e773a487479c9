/** What sets this gateway apart from others on one broker: its login and its folder. */
import { createHash, randomUUID } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { isBoardId } from "../services/messages.js";
import { FOLDER_ID_NAME } from "../data-folder/names.js";
import { readOrCreateStored } from "../data-folder/stored-file.js";

const FOLDER_FILE = z.object({ id: z.uuid() });

/** Each site has its own, so that the entries of several fit in one password file. */
export function gatewayLoginName(prefix: string): string {
  const name = `${prefix}-gateway`;
  if (isBoardId(name)) return name;
  return `${createHash("sha256").update(prefix).digest("hex").slice(0, 12)}-gateway`;
}

export function loadFolderId(dataDir: string): string {
  const make = (): { id: string } => ({ id: randomUUID() });
  return readOrCreateStored(join(dataDir, FOLDER_ID_NAME), FOLDER_FILE, make).id;
}
