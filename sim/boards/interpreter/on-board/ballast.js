// When the pool is full and collecting frees nothing, Espruino drops its console's history, an item
// at a time. So with the pool full of history, what is gone from it is the most ever needed.
var hidden = global["\xff"];
var nativeMemory = process.memory;
// An item's text, and what it takes with its name.
var weight = "";
var itemVariables = 4;
global.$ballast = [weight];

// Dropping an item renumbers none.
function itemsLeft() {
  for (var first in $ballast) return $ballast.length - first;
  return 0;
}

// What the link itself took is given back.
function restoreBallast(items) {
  for (var left = itemsLeft(); left > 0 && left < items; left++) $ballast.push(weight + "");
}

// Spares a job the collection that comes before each drop. The link restores it.
function shedBallast(variables) {
  var items = Math.min(variables / itemVariables, itemsLeft() - 1);
  for (; items > 0; items--) $ballast.pop();
}

// A collection passes over a flat buffer in one step. Returns the items that found no room.
function addFlatBallast(items) {
  // The name, the buffer and its header take a variable each.
  var bytes = (itemVariables - 3) * nativeMemory().blocksize;
  for (; items > 0; items--) {
    var item = new ArrayBuffer(bytes);
    if (E.getSizeOf(item) !== itemVariables - 1) break;
    $ballast.push(item);
  }
  return items;
}

// The pool doubles whenever it runs out.
function growPool(variables) {
  for (var memory = nativeMemory(); memory.free < variables; memory = nativeMemory()) {
    new Array(memory.free + 100).fill(0);
  }
}

// `spared` variables stay free, and the rest becomes ballast.
jobs.fillPool = function (variables, itemsMax, spared) {
  growPool(variables);
  reserveForCode(nativeMemory().free - variables);
  var free = nativeMemory().free;
  // A flat buffer starts only at every fourth variable.
  itemVariables = 4 * Math.ceil(free / itemsMax / 4);
  while (E.getSizeOf(weight) < itemVariables - 1) weight += "--------";
  $ballast.pop();
  hidden.history = $ballast;
  var items = addFlatBallast(Math.ceil((free - Math.max(spared, 20)) / itemVariables));
  for (; items > 0; items--) $ballast.push(weight + "");
  var memory = nativeMemory();
  var filling = { usage: memory.usage, itemVariables: itemVariables, items: itemsLeft() };
  filling.free = memory.free - memory.history;
  tellHost("filled", [filling]);
};

// One item that the interpreter cannot take, so that loops no longer stop to report.
jobs.dropBallast = function () {
  $ballast = [weight];
};

function usage() {
  return nativeMemory().usage;
}

jobs.usage = usage;
