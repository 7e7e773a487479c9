/**
 * The part `driftlock-edges`, which the build loads first in an app that has order and `setWatch`.
 * While a watch's handler runs, order can read the time of its edge.
 */

const setHardwareWatch = global.setWatch;

/** Apart from `setWatch`, so that the handler keeps no more than `fn`. */
function withEdge(fn: WatchHandler): WatchHandler {
  return (edge) => {
    global.driftlockEdge = edge.time;
    try {
      if (typeof fn === "string") global.eval(fn);
      else (fn as (edge: unknown) => void)(edge);
    } finally {
      delete global.driftlockEdge;
    }
  };
}

global.setWatch = (fn, pin, options) => {
  // With `irq` it is native code, which makes no stamps. What is no handler is Espruino's to refuse.
  const isScript =
    (typeof fn === "function" || typeof fn === "string") && !(options && options.irq);
  return setHardwareWatch(isScript ? withEdge(fn) : fn, pin, options);
};
