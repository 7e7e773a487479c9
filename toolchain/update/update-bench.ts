/**
 * Updates a bench through the broker. All boards are asked what they hold, side by side. Then one
 * takes the update, and only once it has kept it do the rest.
 */
import { InputError } from "../../input/input-error.js";
import { findBoardBroker } from "../bench/board-broker.js";
import { type Bench, NODEMCU_BOARD } from "../bench/types.js";
import { BoardUpdate, type UpdateOptions } from "./board-update.js";
import { UNKNOWN_BOARD } from "./describe.js";
import { buildRelease } from "./espruino.js";
import { buildLuaRelease } from "./nodemcu.js";
import type { Release } from "./release.js";
import { followBoards } from "./remote-board.js";

export async function updateBench(bench: Bench, options: UpdateOptions): Promise<void> {
  const releases = options.isRollback ? [] : await buildReleases(bench, options);
  const client = await options.connect();
  try {
    const ids = bench.nodes.map(({ id }) => id);
    const boards = await followBoards(client, bench.prefix, ids);
    if (boards.every(({ id, row }) => !row && options.keyOf(id) === undefined)) {
      throw new InputError(`${ids.join(", ")}: ${UNKNOWN_BOARD}`);
    }
    for (const build of new Map(releases.map(({ build }) => [build.id, build])).values()) {
      await options.keepBuild(build);
    }
    const updates = boards.map(
      (board, index) => new BoardUpdate(board, bench.nodes[index], releases[index], options),
    );
    options.signal.addEventListener("abort", () => updates.forEach((update) => update.cancel()));
    await Promise.all(updates.map((update) => update.survey()));
    const waiting = updates.filter(({ isOver }) => !isOver);
    // A way back has been tried already, and is wanted at once.
    if (options.isRollback) await Promise.all(waiting.map((update) => update.finish()));
    else await rollOut(waiting);
  } finally {
    client.end(true);
  }
}

async function buildReleases(bench: Bench, options: UpdateOptions): Promise<Release[]> {
  const { keepsSettings, wifiPassword, mqttPassword } = options;
  const boardBroker = await findBoardBroker(bench.broker);
  const releases = [];
  for (const node of bench.nodes) {
    const build = node.board === NODEMCU_BOARD ? buildLuaRelease : buildRelease;
    releases.push(
      await build({ bench, node, keepsSettings, wifiPassword, mqttPassword, boardBroker }),
    );
  }
  return releases;
}

/** The first board proves only its own app, so each other app also goes to one board before its rest. */
async function rollOut(updates: BoardUpdate[]): Promise<void> {
  const queue = updates.toSorted((a, b) => Number(a.board.isAsleep) - Number(b.board.isAsleep));
  const first = await tryOnOne(queue);
  const apps = new Set(queue.map(({ node }) => node.app));
  await Promise.all(
    [...apps].map(async (app) => {
      const sharers = queue.filter(({ node }) => node.app === app);
      if (app !== first?.node.app) await tryOnOne(sharers);
      await Promise.all(sharers.map((update) => update.finish()));
    }),
  );
}

/** Takes boards off the queue until one has kept the update. If one fails, it empties the queue. */
async function tryOnOne(queue: BoardUpdate[]): Promise<BoardUpdate | undefined> {
  for (let first = queue.shift(); first; first = queue.shift()) {
    const isOk = await first.finish();
    if (!isOk) await Promise.all(queue.splice(0).map((update) => update.leaveAlone(first)));
    // Only at its wake does a sleeper turn out to need nothing.
    else if (first.board.sender?.outcome?.kind === "kept") return first;
  }
  return undefined;
}
