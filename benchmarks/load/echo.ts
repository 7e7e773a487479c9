/** The baseline: Aedes with no logins, limits or records, and a subscriber that answers at once. */
import { createServer } from "node:net";
import { Aedes } from "aedes";
import { listen } from "../../gateway/network/listen.js";
import { LOOPBACK } from "./packets.js";

process.once("disconnect", () => process.exit());
const aedes = await Aedes.createBroker({ concurrency: 0 });
const ignore = (): void => {};
aedes.subscribe(
  "driftlock/sync/+",
  (request, done) => {
    const [, boot, sequence] = String(request.payload).split(",", 3);
    const nowUs = Math.round((performance.timeOrigin + performance.now()) * 1000);
    const topic = request.topic.replace("/sync/", "/time/");
    const payload = Buffer.from(`1,1,${nowUs},${nowUs},${boot},${sequence}`);
    aedes.publish({ cmd: "publish", topic, payload, qos: 0, dup: false, retain: false }, ignore);
    done();
  },
  ignore,
);
const server = createServer({ noDelay: true }, (socket) => aedes.handle(socket));
process.send?.((await listen(server, "the echo", LOOPBACK, 0)).port);
