/**
 * The broker's address as a board reaches it. Loopback would be the board itself, and most boards
 * cannot look up a `.local` name, so each is replaced by an IPv4 address.
 */
import dns from "node:dns/promises";
import { BlockList, isIPv4 } from "node:net";
import os from "node:os";
import { DEFAULT_MQTT_PORT, isThisMachine } from "../../input/broker-url.js";
import { InputError } from "../../input/input-error.js";
import type { BoardProfile } from "../boards/profiles.js";
import { tcpAddressOf } from "./device.js";

/** A gateway on this machine. */
export const OWN_BROKER = `mqtt://127.0.0.1:${DEFAULT_MQTT_PORT}`;

const MDNS_NAME = /\.local\.?$/i;
/** Containers, virtual machines and tunnels, which no board is on. */
const VIRTUAL_INTERFACE =
  /^(docker|br-|veth|virbr|vmnet|vboxnet|lx[cd]br|podman|u?tun|wg|tailscale)/i;
/** What an interface gives itself when no network answers. */
const SELF_ASSIGNED = /^169\.254\./;

/** `note` says what was replaced. It throws if no one address would work. */
export type BoardBroker = (
  profile: BoardProfile,
  device?: string,
) => { broker: string; note?: string };

/** Looks a name up once for a whole bench. Only a board that needs the answer fails without it. */
export async function findBoardBroker(broker: string): Promise<BoardBroker> {
  const { hostname, port } = new URL(broker);
  const at = (host: string): string => `mqtt://${host}:${port}`;
  const found = MDNS_NAME.test(hostname)
    ? (await dns.lookup(hostname, { family: 4 }).catch(() => undefined))?.address
    : hostname;

  return (profile, device = "") => {
    const boardHost = tcpAddressOf(device)?.host;
    // An interpreter on this machine reaches what this machine does.
    if (profile.name === "LINUX" && isThisMachine(at(boardHost ?? "localhost"))) return { broker };
    if (found === undefined) {
      throw new InputError(
        `This machine cannot find ${hostname}, and a board is unlikely to. Give the broker's IPv4 address, or no broker for a gateway on this machine.`,
      );
    }
    const isOwn = isThisMachine(at(found));
    if (!isOwn && found === hostname) return { broker };
    const { address, name } = isOwn ? ownAddress(port, boardHost) : { address: found, name: "" };
    const source = isOwn ? `this machine's address on ${name}` : `the address of ${hostname}`;
    return {
      broker: at(address),
      note: `Boards are given ${at(address)}, ${source}. Reserve it in your router, so that it stays.`,
    };
  };
}

/** Of several networks, it takes the one that holds the board, if the board's address is known. */
function ownAddress(port: string, boardHost = ""): { address: string; name: string } {
  const all = Object.entries(os.networkInterfaces())
    .flatMap(([name, addresses = []]) => addresses.map((each) => ({ name, ...each })))
    .filter(({ family, internal }) => family === "IPv4" && !internal);
  const shared = all.filter(({ cidr }) => isIPv4(boardHost) && holds(cidr, boardHost));
  const likely = all.filter(
    ({ name, address }) => !VIRTUAL_INTERFACE.test(name) && !SELF_ASSIGNED.test(address),
  );
  const choices = shared.length > 0 ? shared : likely;
  if (choices.length === 1) return choices[0];
  const listed = choices.map(({ name, address }) => `mqtt://${address}:${port} (${name})`);
  throw new InputError(
    choices.length === 0
      ? "This machine has no IPv4 address that a board could reach. Join the boards' network, or give the broker's address."
      : `This machine is on several networks. Give the broker as the boards reach it: ${listed.join(" or ")}.`,
  );
}

function holds(cidr: string | null, address: string): boolean {
  if (cidr === null) return false;
  const [network, prefixBits] = cidr.split("/");
  const subnet = new BlockList();
  subnet.addSubnet(network, Number(prefixBits));
  return subnet.check(address);
}
