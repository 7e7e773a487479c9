import type { FeedMessage } from "../../gateway/http/feed-types.js";

/** The gateway sends four messages a second, so this much silence is a dead connection. */
const SILENCE_MS = 5000;
const RETRY_MS = 1000;

/**
 * Follows the feed for good. EventSource's own retries will not do: it gives up after an HTTP
 * error, and never notices a connection that is open but dead.
 */
export function followFeed(onMessage: (message: FeedMessage) => void, onLost: () => void): void {
  // The page's query holds the token, if the gateway wants one.
  const source = new EventSource(`api/feed${location.search}`);
  let silence = setTimeout(giveUp, SILENCE_MS);

  function giveUp(): void {
    clearTimeout(silence);
    source.close();
    onLost();
    setTimeout(() => followFeed(onMessage, onLost), RETRY_MS);
  }

  source.addEventListener("error", giveUp);
  source.addEventListener("message", ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(giveUp, SILENCE_MS);
    onMessage(JSON.parse(data));
  });
}
