// Starts the scripts, and then takes one job from the simulator at each turn.
jobs.runFile = function (file, isApp) {
  runAtTop(isApp ? [flash.read(file), startApp] : [flash.read(file)]);
};

function startApp() {
  jobs.event(E, "init", []);
  if (typeof global.onInit === "function") global.onInit();
}

jobs.stack = function () {
  return new Error().stack;
};

// Between two turns the interpreter runs all that `emit` and promises have queued.
function turn() {
  unsent = "";
  var next = exchange('"idle"]');
  try {
    jobs[next.job].apply(undefined, next.values);
  } catch (error) {
    if (!$isAbandoning) throw error;
    fail(error);
  }
}

Modules.removeAllCached();
echo(false);
E.setFlags({ pretokenise: false });
setInterval(turn, 0);
tellHost("hello", []);
