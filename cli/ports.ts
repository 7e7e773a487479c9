/** `driftlock ports`: the serial ports that a board may be on. It opens none of them. */
import type { Command } from "commander";
import { loadSerialPort } from "../toolchain/flash/console/link.js";

/** Linux lists these whether or not anything is there. */
const BUILT_IN_PORT = /^\/dev\/ttyS\d+$/;

export function definePorts(command: Command): void {
  command.option("--json", "print them as JSON").action(listPorts);
}

async function listPorts({ json }: { json?: boolean }): Promise<void> {
  const { SerialPort } = await loadSerialPort();
  const found = await SerialPort.list().catch((error: Error) => {
    throw new Error(
      `Cannot list ports (${error.message}). On Linux that needs udev; or look in /dev/serial/by-id.`,
    );
  });
  const ports = found
    .filter(({ path }) => !BUILT_IN_PORT.test(path))
    .map(({ path, manufacturer, vendorId, productId, pnpId }) => ({
      path,
      manufacturer,
      usbId: vendorId && `${vendorId}:${productId}`,
      // Unlike ttyUSB0, it does not depend on the order of plugging in.
      stablePath: process.platform === "linux" && pnpId ? `/dev/serial/by-id/${pnpId}` : undefined,
    }));
  if (json) return console.log(JSON.stringify(ports));
  for (const port of ports) console.log(Object.values(port).filter(Boolean).join("  "));
  if (ports.length === 0)
    console.error("No serial ports. Plug a board in, with a cable that carries data.");
}
