/** `driftlock logs`: prints a board's console until it is stopped. */
import { setTimeout as sleep } from "node:timers/promises";
import { type Command, Option } from "commander";
import { type ConsoleEntry, printable } from "../gateway/services/fleet/consoles.js";
import { parseBrokerUrl } from "../input/broker-url.js";
import { InputError } from "../input/input-error.js";
import { onStopSignal } from "./exit.js";
import { type ConsoleReader, readThroughBroker, readThroughGateway } from "./logs-readers.js";
import { parseBoardId, parseNonEmpty, prefixOption } from "./options.js";
import { type AddressOptions, addAddressOptions } from "./running-gateway.js";

interface LogsOptions extends AddressOptions {
  broker?: string;
  prefix: string;
  username?: string;
  json?: boolean;
}

const READ_PERIOD_MS = 250;
const MARKS = { line: "", error: "Uncaught: ", note: "-- " };

export function defineLogs(command: Command): void {
  addAddressOptions(command.argument("<id>", "the board", parseBoardId))
    .addOption(
      new Option("--broker <url>", "go through this broker, as the holder of --data, and not HTTP")
        .argParser(parseBrokerUrl)
        .conflicts(["http", "url"]),
    )
    .addOption(prefixOption())
    .option("--username <name>", "log in there with DRIFTLOCK_MQTT_PASSWORD", parseNonEmpty)
    .option("--json", "print a line of JSON for each")
    .action(async (id: string, options: LogsOptions) => {
      const { broker, username } = options;
      const hasPrefix = command.getOptionValueSource("prefix") === "cli";
      if (broker === undefined && (hasPrefix || username !== undefined)) {
        throw new InputError("--prefix and --username go with --broker.");
      }
      const reader =
        broker === undefined
          ? readThroughGateway(id, options)
          : await readThroughBroker(id, { ...options, broker });
      const stop = new AbortController();
      onStopSignal(() => stop.abort());
      // As when `head` has had enough.
      process.stdout.on("error", () => stop.abort());
      const format = options.json ? JSON.stringify : formatEntry;
      await follow(reader, (entry) => console.log(format(entry)), stop.signal).finally(
        reader.close,
      );
    });
}

/** Only the first read must succeed: after it, an outage is told and waited out. */
async function follow(
  reader: ConsoleReader,
  print: (entry: ConsoleEntry) => void,
  signal: AbortSignal,
): Promise<void> {
  let after = "";
  let told = "";
  let hasFollowed = false;
  function tell(notice: string, subject = notice): void {
    if (subject !== told) console.error(printable(notice));
    told = subject;
  }
  while (!signal.aborted) {
    const page = await reader.read(after).catch((error: Error) => {
      if (after === "") throw error;
      tell(`${error.message} Trying again.`, "outage");
    });
    if (page) {
      if (page.state === "unable" && !hasFollowed) throw new Error(printable(page.notice));
      hasFollowed ||= page.state === "following";
      if (page.state === "following") tell(page.notice);
      for (const entry of page.entries) print({ ...entry, text: printable(entry.text) });
      if (page.state !== "asking") tell(page.notice);
      after = page.next;
    }
    await sleep(READ_PERIOD_MS);
  }
}

function formatEntry({ atMs, kind, text }: ConsoleEntry): string {
  const at = new Date(atMs);
  const time = `${at.toTimeString().slice(0, 8)}.${String(at.getMilliseconds()).padStart(3, "0")}`;
  return `${time}  ${MARKS[kind]}${text}`.replaceAll("\n", `\n${" ".repeat(time.length + 2)}`);
}
