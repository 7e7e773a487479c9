/** A board's console, over a serial port or TCP. Text has one character for each byte. */
import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { tcpAddressOf } from "../../bench/device.js";
import { FlashFailure } from "./failure.js";

const DEFAULT_BAUD = 115_200;
const CONNECT_TIMEOUT_MS = 5000;
const REBOOT_MS = 1000;
/** A board has to join its network again, or its USB port to come back. */
const RETURN_MS = 45_000;

export interface Link {
  device: string;
  write(text: string): void;
  /** Returns a function that stops listening. */
  listen(onText: (text: string) => void): () => void;
  /** Resolves once either end has closed it, or it has broken. */
  closed: Promise<void>;
  close(): Promise<void>;
}

export async function openLink(device: string, baud = DEFAULT_BAUD): Promise<Link> {
  const address = tcpAddressOf(device);
  if (!address) return openSerial(device, baud);
  const socket = connect({ ...address, noDelay: true });
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
  } catch (error) {
    socket.destroy();
    const { name, code } = error as NodeJS.ErrnoException;
    throw new FlashFailure(
      `Cannot connect to ${device} (${name === "AbortError" ? "no answer" : code}).`,
      "Check the address. A board last flashed over USB has its telnet console off: use USB.",
    );
  }
  return linkOver(device, socket, () => socket.destroy());
}

/** A serial port outlasts a reboot, unless it is the chip's own USB. A TCP peer goes without a word. */
export async function linkAfterReboot(link: Link, baud?: number): Promise<Link> {
  const isClosed = await Promise.race([link.closed.then(() => true), sleep(REBOOT_MS, false)]);
  if (!isClosed && !tcpAddressOf(link.device)) return link;
  await link.close();
  for (const endMs = performance.now() + RETURN_MS; performance.now() < endMs; ) {
    await sleep(REBOOT_MS);
    const reopened = await openLink(link.device, baud).catch(() => undefined);
    if (reopened) return reopened;
  }
  throw new FlashFailure(
    `The board rebooted to switch its Bluetooth, and did not come back on ${link.device}.`,
    "It may have a new address or port: run the same command with that.",
  );
}

async function openSerial(path: string, baudRate: number): Promise<Link> {
  const { SerialPort } = await loadSerialPort();
  // Dropping DTR on close would reset the board that has just been started.
  const port = new SerialPort({ path, baudRate, autoOpen: false, hupcl: false });
  await promisify(port.open.bind(port))().catch((error: Error) => {
    throw describeSerialError(path, error.message);
  });
  return linkOver(path, port, () => port.isOpen && port.close(() => {}));
}

/** It is optional, since a platform with no prebuilt binding would need a compiler. */
export function loadSerialPort(): Promise<typeof import("serialport")> {
  return import("serialport").catch(() => {
    throw new FlashFailure(
      "Serial ports need the optional package serialport, which did not load.",
      "Install driftlock again without --omit=optional, or use a tcp:// device.",
    );
  });
}

/** The binding gives only the system's wording, with no code. */
function describeSerialError(path: string, message: string): FlashFailure {
  if (/No such file|File not found/i.test(message)) {
    return new FlashFailure(
      `There is no port ${path}.`,
      "Plug the board in with a data cable, and find its port with `driftlock ports`.",
    );
  }
  if (/Permission denied/i.test(message)) {
    return new FlashFailure(
      `No permission to open ${path}.`,
      "Join the group that owns it (`sudo usermod -aG dialout $USER` on Debian), and log in again.",
    );
  }
  if (/lock port|busy|Access denied/i.test(message)) {
    return new FlashFailure(`${path} is in use.`, "Close the IDE or terminal that has it open.");
  }
  return new FlashFailure(
    `${path} is not a usable serial port (${message}).`,
    "Find the board's port with `driftlock ports`.",
  );
}

function linkOver(device: string, stream: Duplex, end: () => void): Link {
  const closed = new Promise<void>((resolve) =>
    stream.on("close", () => resolve()).on("error", () => resolve()),
  );
  stream.setEncoding("latin1");
  return {
    device,
    closed,
    write: (text) => void stream.write(text, "latin1"),
    listen(onText) {
      stream.on("data", onText);
      return () => stream.off("data", onText);
    },
    close() {
      end();
      return closed;
    },
  };
}
