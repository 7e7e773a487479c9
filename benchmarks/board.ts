/** `npm run bench:board`: what driftlock costs on the real interpreter, each beside a baseline. */
import { measureCpu } from "./board/cpu.js";
import { measureBound } from "./board/load.js";
import { printColumns, printProblems } from "./rig/report.js";
import { withRig } from "./rig/rig.js";
import { Site } from "./rig/site.js";
import {
  measureIdleVariables,
  measureVariables,
  REALISTIC_ID,
  VARIABLES_MAX,
} from "./rig/variables.js";

const EXCHANGE_MS_MAX = 2.5;
const NOW_RATIO_MAX = 10;
const BOUND_RATIO_MAX = 2;

// One board at a time: each keeps a core busy, and would delay the others.
await withRig(async (rig) => {
  const site = new Site(rig);
  await site.startGateway();

  console.error("Timing handlers and counting variables, for half a minute.");
  const cpu = await measureCpu(rig, site);
  const nowRatio = cpu.nowMedianUs / cpu.getTimeMedianUs;
  const variables = await measureVariables(rig, await site.build("keep-time.js", REALISTIC_ID));
  const variablesWithoutModule = await measureIdleVariables(rig);
  printColumns({ measured: { ...cpu, nowRatio, variables, variablesWithoutModule } });

  console.error("Measuring the bound under three loads, for over two minutes.");
  const idle = await measureBound(rig, site);
  const large = await measureBound(rig, site, { messagesPerS: 1, bytes: 1000 });
  const small = await measureBound(rig, site, { messagesPerS: 10, bytes: 100 });
  printColumns({ idle, "1 x 1000 B": large, "10 x 100 B": small });

  const boundMsMax = BOUND_RATIO_MAX * idle.boundMedianMs;
  const targets: [isMet: boolean, miss: string][] = [
    [cpu.exchangeMedianMs < EXCHANGE_MS_MAX, `An exchange takes over ${EXCHANGE_MS_MAX} ms.`],
    [nowRatio < NOW_RATIO_MAX, `now() costs over ${NOW_RATIO_MAX} times getTime().`],
    [variables <= VARIABLES_MAX, `The module uses over ${VARIABLES_MAX} variables.`],
    [large.boundMedianMs <= boundMsMax, `Large messages widen the bound past ${boundMsMax} ms.`],
    [small.boundMedianMs <= boundMsMax, `Small messages widen the bound past ${boundMsMax} ms.`],
  ];
  printProblems(targets.filter(([isMet]) => !isMet).map(([, miss]) => miss));
});
