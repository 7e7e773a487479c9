/** Three members on a network that loses, reorders and replays. It prints all that they do. */
import { CLOSING } from "../../../../firmware/core/clock.js";
import { joinMutex } from "../../../../firmware/core/mutex/mutex.js";
import type { Mutex } from "../../../../firmware/core/mutex-api.js";
import {
  boot,
  createStage,
  deliver,
  dice,
  emit,
  type Packet,
  type Runtime,
  show,
  wait,
} from "../../../support/stage.js";

const IDS = ["on", "B", "1"];
const JUNK = [
  "",
  "12",
  "[1]",
  '[1,"B",1.5,0,0,0,0]',
  '[1,"B",1,0,0,0,0,[1,2,3]]',
  '[1,"x",1,0,0,0,0]',
];

export function play(runtime: Runtime, seed: number): void {
  const stage = createStage(runtime);
  const below = dice(seed);
  const mutexes: Mutex[] = [];
  const delivered: Packet[] = [];
  let endings: ((this: void) => void)[] = [];
  const start = (at: number): void => {
    const board = boot(stage, IDS[at]);
    mutexes[at] = joinMutex(board.port, board.order, "line", IDS);
  };
  const request = (at: number, name: string): void => {
    const id = IDS[at];
    const cancel = mutexes[at].lock(
      name,
      (grant) => {
        show(stage, { id, granted: name, token: grant.token, held: grant.held() });
        endings.push(() => grant.release());
      },
      { timeoutMs: 3000, onFail: (failed) => show(stage, { id, failed }) },
    );
    if (below(6) === 0) endings.push(cancel);
  };
  const pass = (packet: Packet): void => {
    show(stage, { topic: packet.topic, text: packet.text });
    delivered.push(packet);
    deliver(stage, packet);
  };

  for (let at = 0; at < IDS.length; at++) start(at);
  for (let step = 1; step <= 600; step++) {
    const roll = below(100);
    const count = stage.packets.length;
    if (step % 150 === 0) {
      for (const end of endings) end();
      endings = [];
      start(below(3));
    } else if (roll < 5) request(below(3), roll < 4 ? "bus" : "pump");
    else if (roll < 15 && endings.length > 0) (endings.shift() as (this: void) => void)();
    else if (roll < 17) stage.packets.shift();
    else if (roll < 19 && count > 0) pass(stage.packets[below(count)]);
    else if (roll < 22 && delivered.length > 0) pass(delivered[below(delivered.length)]);
    else if (roll < 26 || count === 0) wait(stage, 200);
    else pass(stage.packets[0]);
  }
  for (let each = 0; each < 10; each++) request(0, "bus");
  wait(stage, 0);
  for (const text of JUNK) deliver(stage, { from: "", topic: "site-mutex/line/on", text });
  emit(stage, "on", CLOSING);
}
