// Runs the probes that sim/boards/probe.ts describes.
var probes = [];
// While a probe is asked, the time stands still.
var heldS;

global.$tell = function (index, event) {
  // Counted first, since the event's text is the probe's cost and not the board's.
  var items = itemsLeft();
  exchange('"told",' + index + "," + stringify(event) + "]", items);
};

global.$nothing = new Function("");

jobs.startProbe = function (index, file) {
  probes[index] = {};
  // The census knows a probe's functions by this parameter. None of them holds this scope.
  var start = new Function("$probe", "return eval($probe)")(flash.read(file));
  var tell = new Function("event", "$tell(" + index + ",event)");
  start(probes[index], tell, new Function("return $nothing"));
};

jobs.showProbe = function (index, name) {
  probes[index][name](nativeRequire(name));
};

jobs.askProbe = function (index, question, values, timeS) {
  var outerS = heldS;
  heldS = timeS;
  try {
    return probes[index][question].apply(undefined, values);
  } finally {
    heldS = outerS;
  }
};
