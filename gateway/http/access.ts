/** Who may use HTTP: on loopback, this machine's own pages and programs; beyond it, a token. */
import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { isSameSecret, loadHttpToken } from "../data-folder/credentials.js";
import { isLoopback } from "../network/loopback.js";

export interface Refusal {
  status: number;
  message: string;
}

const PAGE_PATHS = ["/", "/index.html"];
/** Counted from the last visit. */
const COOKIE_LIFE_S = 30 * 24 * 3600;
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
    new RegExp(`(?:^|; )${cookieName(url)}=([^;]*)`).exec(headers.cookie ?? "")?.[1];
  if (offered !== undefined && isSameSecret(offered, token)) return undefined;
  return {
    status: 401,
    message:
      "The gateway is running, but its token is missing or wrong. Open /?token=TOKEN, or send Authorization: Bearer TOKEN",
  };
}

/** An image or a frame sends no Origin, and could still take up every feed. A link may be followed. */
function isFromAnotherSite(url: URL, headers: IncomingHttpHeaders): boolean {
  if (headers.origin !== undefined) return URL.parse(headers.origin)?.host !== url.host;
  const site = headers["sec-fetch-site"];
  return (
    (site === "cross-site" || site === "same-site") && headers["sec-fetch-dest"] !== "document"
  );
}

/**
 * Moves a browser's token from its address to a cookie, and says whether it has answered. The
 * redirect comes before any page does, so Back and a copied link never hold the token.
 * `accepted` is undefined if the request was refused, or needs no token.
 */
export function hideToken(
  url: URL,
  accepted: string | undefined,
  response: ServerResponse,
): boolean {
  if (!PAGE_PATHS.includes(url.pathname)) return false;
  if (accepted !== undefined) {
    // Lax, so that a link from another site opens the page. All that changes anything needs POST.
    const cookie = `${cookieName(url)}=${accepted}; Path=/; Max-Age=${COOKIE_LIFE_S}; HttpOnly; SameSite=Lax`;
    response.setHeader("Set-Cookie", cookie);
  }
  if (!url.searchParams.has("token") || !response.req.headers.accept?.includes("text/html")) {
    return false;
  }
  response.writeHead(303, { Location: "./" }).end();
  return true;
}

/** A browser shares cookies between ports, and one host may run two gateways. */
function cookieName({ port }: URL): string {
  return `driftlock-token-${port}`;
}
