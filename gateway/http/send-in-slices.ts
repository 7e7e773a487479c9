/** A long answer is encoded a little at a time, and time requests are answered in between. */
import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";

/** The longest that encoding goes on before the sockets are read again. */
const SLICE_MS = 0.5;
/** A reader that stalls keeps the whole list in memory. */
const STALL_MS_MAX = 30_000;

export function sendJsonList(
  response: ServerResponse,
  list: { length: number; at(index: number): unknown },
): Promise<void> {
  function* pieces(): Generator<string> {
    yield "[";
    for (let index = 0; index < list.length; index++) {
      yield (index === 0 ? "" : ",") + JSON.stringify(list.at(index));
    }
    yield "]";
  }
  return sendSlices(response, { "Content-Type": "application/json" }, inSlices(pieces()));
}

/** The headers wait for the first text, so that an earlier error can still be answered. */
export async function sendSlices(
  response: ServerResponse,
  headers: OutgoingHttpHeaders,
  slices: AsyncGenerator<string | Uint8Array, void>,
): Promise<void> {
  const first = await slices.next();
  response.setTimeout(STALL_MS_MAX).writeHead(200, headers);
  if (first.done || response.req.method === "HEAD") {
    response.end();
    return void (await slices.return());
  }
  response.write(first.value);
  await pipeline(slices, response).catch((error: NodeJS.ErrnoException) => {
    // The reader may leave at any time.
    if (!/^ERR_STREAM_(PREMATURE_CLOSE|UNABLE_TO_PIPE)$/.test(error.code ?? "")) throw error;
  });
  await slices.return();
}

async function* inSlices(pieces: Iterable<string>): AsyncGenerator<string, void> {
  let text = "";
  let untilMs = performance.now() + SLICE_MS;
  for (const piece of pieces) {
    text += piece;
    if (performance.now() < untilMs) continue;
    if (text !== "") yield text;
    await nextTurn();
    text = "";
    untilMs = performance.now() + SLICE_MS;
  }
  if (text !== "") yield text;
}
