import type { FeedMessage } from "../../gateway/http/feed-types.js";

/** The gateway sends four messages a second, so this much silence is a dead connection. */
const SILENCE_MS = 5000;
const RETRY_MS = 1000;
/** A tab that is hidden for longer costs the gateway nothing, so any number may be open. */
const HIDDEN_MS_MAX = 10_000;

/** Why the page has no news. */
export interface Outage {
  title: string;
  cause: string;
}

const RESTING = { title: "Connecting", cause: "This tab was hidden, and is catching up." };
const LOST = { title: "Disconnected", cause: "The connection was lost. Trying again." };
const UNANSWERED = { title: "Disconnected", cause: "The gateway is not answering. Trying again." };
const BLOCKED = {
  title: "Disconnected",
  cause: "The gateway answers, but its feed does not arrive. A proxy must pass WebSockets on.",
};
const TOKEN_REFUSED = {
  title: "Token refused",
  cause:
    "The gateway is running, but refuses this browser's token. Open /?token=TOKEN with the one in its http-token.json.",
};

/** Follows the feed for good. */
export async function followFeed(
  onMessage: (message: FeedMessage) => void,
  onOutage: (outage: Outage) => void,
): Promise<never> {
  for (;;) {
    while (document.hidden) {
      await new Promise((resolve) =>
        document.addEventListener("visibilitychange", resolve, { once: true }),
      );
    }
    let hasSpoken = false;
    const told = await listen((message) => {
      hasSpoken = true;
      onMessage(message);
    });
    if (hasSpoken) onOutage(told ?? LOST);
    if (told === RESTING) continue;
    // A browser hides why a WebSocket failed, and slows down those that fail often. So ask by HTTP.
    let outage = await probe();
    if (outage === undefined) {
      onOutage(told ?? (hasSpoken ? LOST : BLOCKED));
      await pause();
    }
    for (; outage !== undefined; outage = await probe()) {
      onOutage(outage);
      await pause();
    }
  }
}

function pause(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, RETRY_MS));
}

/** Reads one connection to its end, and gives the reason if one is known. */
function listen(onMessage: (message: FeedMessage) => void): Promise<Outage | undefined> {
  const socket = new WebSocket(new URL("api/feed", location.href.replace(/^http/, "ws")));
  let seenAtMs = performance.now();
  return new Promise((resolve) => {
    let silence = setTimeout(end, SILENCE_MS);
    function end(outage?: Outage): void {
      clearTimeout(silence);
      socket.close();
      resolve(outage);
    }
    socket.addEventListener("close", ({ reason }) =>
      end(reason ? { title: "Disconnected", cause: `${reason}. Trying again.` } : undefined),
    );
    socket.addEventListener("message", ({ data }) => {
      if (!document.hidden) seenAtMs = performance.now();
      if (performance.now() - seenAtMs > HIDDEN_MS_MAX) return end(RESTING);
      clearTimeout(silence);
      silence = setTimeout(end, SILENCE_MS);
      onMessage(JSON.parse(data));
    });
  });
}

async function probe(): Promise<Outage | undefined> {
  try {
    const response = await fetch("api/status", { signal: AbortSignal.timeout(SILENCE_MS) });
    const text = await response.text();
    if (response.ok) return undefined;
    if (response.status === 401) return TOKEN_REFUSED;
    return response.status === 403 ? { title: "Refused", cause: `${text.trim()}.` } : UNANSWERED;
  } catch {
    return UNANSWERED;
  }
}
