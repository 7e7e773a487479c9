import { destination, type Logger, pino } from "pino";

const BACKLOG_BYTES_MAX = 1024 * 1024;

/** On standard error. A slow reader or a full disk loses lines, and neither delays nor stops a reply. */
export function openGatewayLog(): Logger {
  function open(): ReturnType<typeof destination> {
    const opened = destination({
      dest: process.stderr.fd,
      sync: false,
      maxLength: BACKLOG_BYTES_MAX,
    });
    // One that kept its lines would try to write them for ever, as the process exits.
    return opened.once("error", () => {
      opened.destroy();
      stream = open();
    });
  }
  let stream = open();
  return pino({ base: null }, { write: (line) => void stream.write(line) });
}
