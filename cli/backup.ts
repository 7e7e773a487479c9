import { statSync } from "node:fs";
import { type Command, Option } from "commander";
import { InputError } from "../input/input-error.js";
import type { Restored } from "../gateway/backup/restore.js";
import { onStopSignal } from "./exit.js";
import { dataOption, parseNonEmpty } from "./options.js";

interface RestoreFlags {
  data: string;
  keepWaiting?: boolean;
  acceptLoss?: boolean;
}

export function defineBackup(command: Command): void {
  command
    .argument("<file>", "where to write it, outside the data folder", parseNonEmpty)
    .option("--force", "replace the file if it exists")
    .addOption(dataOption())
    .action(async (path: string, { data, force }: { data: string; force?: boolean }) => {
      const { backUp } = await import("../gateway/backup/backup.js");
      const { files } = await backUp(data, path, { force, signal: stopSignal() });
      const size = `${Math.ceil(statSync(path).size / 1024)} KiB`;
      console.log(`Wrote ${path}: ${count(files.length, "file")} of ${data}, ${size}.`);
      console.log("It holds every password. Keep it private, and off this disk.");
    });
}

export function defineRestore(command: Command): void {
  command
    .argument("[file]", "a file that driftlock backup wrote", parseNonEmpty)
    .option("--keep-waiting", "deliver the messages that were waiting, as in a move to a new host")
    .addOption(
      new Option("--accept-loss", "with no file: go on without what was lost").conflicts(
        "keepWaiting",
      ),
    )
    .addOption(dataOption())
    .action(async (path: string | undefined, { data, keepWaiting, acceptLoss }: RestoreFlags) => {
      if ((path === undefined) === !acceptLoss) {
        throw new InputError("Give either a backup's file, or --accept-loss.");
      }
      if (path === undefined) {
        const { acceptLosses } = await import("../gateway/data-folder/inventory.js");
        const names = acceptLosses(data).join(", ");
        return console.log(
          names ? `Going on without the lost ${names}.` : `No loss is reported in ${data}.`,
        );
      }
      const { restore } = await import("../gateway/backup/restore.js");
      const restored = await restore(data, path, { keepWaiting, signal: stopSignal() });
      console.log(describe(restored, data, keepWaiting).join("\n"));
    });
}

function describe(restored: Restored, dataDir: string, keepWaiting?: boolean): string[] {
  const { files, madeAt, waitingCount, retainedCount, revivedNames, replacedFolder } = restored;
  const waiting = count(waitingCount, "waiting message");
  return [
    `Restored ${count(files.length, "file")} of ${madeAt} to ${dataDir}.`,
    replacedFolder && `What they replaced is in ${replacedFolder}.`,
    waitingCount > 0 &&
      (keepWaiting
        ? `Kept ${waiting}, to be delivered.`
        : `Dropped ${waiting}, which may have been delivered since. --keep-waiting keeps them.`),
    retainedCount > 0 &&
      `Subscribers will get ${count(retainedCount, "retained message")} of that date.`,
    revivedNames.length > 0
      ? `These logins work again: ${revivedNames.join(", ")}. Revoke any that should not.`
      : "A login that was revoked since then must be revoked again.",
  ].filter((line) => typeof line === "string");
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** So that an interrupted command removes its drafts. */
function stopSignal(): AbortSignal {
  const controller = new AbortController();
  onStopSignal(() => controller.abort());
  return controller.signal;
}
