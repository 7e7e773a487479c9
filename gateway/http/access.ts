/** Who may use HTTP: on loopback, this machine's own pages and programs; beyond it, a token. */
import type { IncomingHttpHeaders } from "node:http";
import { isSameSecret, loadHttpToken } from "../data-folder/credentials.js";
import { isLoopback } from "../network/loopback.js";

export interface Refusal {
  status: number;
  message: string;
}

const TOKEN_COOKIE = /(?:^|; )driftlock-token=([^;]*)/;
const BEARER = /^Bearer (.+)$/i;

/** The token that HTTP on this host needs, if any. */
export function tokenFor(host: string, dataDir: string): string | undefined {
  return isLoopback(host) ? undefined : loadHttpToken(dataDir);
}

/** `token` is undefined on loopback. */
export function refuse(
  url: URL,
  headers: IncomingHttpHeaders,
  token: string | undefined,
): Refusal | undefined {
  if (isFromAnotherSite(url, headers)) {
    return { status: 403, message: "Requests from other sites are refused" };
  }
  if (token === undefined) {
    // A web page can point a name of its own at 127.0.0.1.
    if (isLoopback(url.hostname)) return undefined;
    return { status: 403, message: "The Host header must be localhost or a loopback address" };
  }
  const offered =
    url.searchParams.get("token") ??
    BEARER.exec(headers.authorization ?? "")?.[1] ??
    TOKEN_COOKIE.exec(headers.cookie ?? "")?.[1];
  if (offered !== undefined && isSameSecret(offered, token)) return undefined;
  return { status: 401, message: "Open /?token=TOKEN, or send Authorization: Bearer TOKEN" };
}

/** An image or a frame sends no Origin, and could still take up every feed. A link may be followed. */
function isFromAnotherSite(url: URL, headers: IncomingHttpHeaders): boolean {
  if (headers.origin !== undefined) return URL.parse(headers.origin)?.host !== url.host;
  const site = headers["sec-fetch-site"];
  return (
    (site === "cross-site" || site === "same-site") && headers["sec-fetch-dest"] !== "document"
  );
}

/** Lets a page that was opened with the token load its script and its feed. */
export function tokenCookie(token: string): string {
  return `driftlock-token=${token}; Path=/; HttpOnly; SameSite=Strict`;
}
