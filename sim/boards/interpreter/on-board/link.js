// The board's end of the link to the simulator. values.ts has the other end, and the formats.
// Espruino hoists nothing, and a closure copies its text, so none is made once the app runs.
var hidden = global["\xff"];
var output = E.openFile("from-board", "w");
var input = E.openFile("to-board", "r");
var stringify = JSON.stringify;
var nativeMemory = process.memory;
var double = new Float64Array(1);
var halves = new Uint32Array(double.buffer);
var ID = "\xffid";
// What the simulator can have the board do, by name.
var jobs = {};
var callbacks = (global.$callbacks = []);

// Counted text adds its work to $us, and puts the user's line in $line.
global.$us = 0;
global.$line = 0;
global.$stubUs = 0;

// When the pool is full and collecting frees nothing, Espruino drops its console's history, an item
// at a time. So with the pool full of history, what is gone from it is the most ever needed.
var weight = "";
global.$ballast = [weight];

function itemsLeft() {
  var first = $ballast.indexOf(weight);
  return first < 0 ? 0 : $ballast.length - first;
}

// What the link itself took is given back.
function restoreBallast(items) {
  for (var left = itemsLeft(); left > 0 && left < items; left++) $ballast.push(weight + "");
}

function isHandle(value) {
  // Indexing a typed array with a name throws.
  return typeof value === "object" && !!value && value.byteLength === undefined && value[ID] >= 0;
}

function isTyped(value) {
  return typeof value === "object" && !!value && value.buffer instanceof ArrayBuffer;
}

function encodeAll(text, values) {
  for (var index = 0; index < values.length; index++) text += "," + encode(values[index]);
  return text + "]";
}

function encode(value) {
  var type = typeof value;
  if (type === "number" && value !== (value | 0)) {
    double[0] = value;
    return '["number",' + halves[0] + "," + halves[1] + "]";
  }
  if (type === "undefined") return '["undefined"]';
  if (type === "function") return '["callback",' + (callbacks.push(value) - 1) + "]";
  if (type !== "object" || value === null) return stringify(value);
  if (Array.isArray(value)) return encodeAll('["array"', value);
  if (isHandle(value)) return '["handle",' + value[ID] + "]";
  if (value instanceof ArrayBuffer) value = new Uint8Array(value);
  if (isTyped(value)) return '["typed",' + stringify(value) + "]";
  if (value instanceof RegExp) return encodeAll('["regExp"', [value.source, value.flags]);
  return encodeAll('["object"', Object.entries(value));
}

// Made at the top level, so that a function in a message holds on to no scope.
function receive() {
  return new Function("return " + input.read(input.read(8) - 10000000))();
}

function send(items, text) {
  output.write("[" + $us + "," + $line + "," + items + "," + text + "\n");
  $us = $line = 0;
}

// While the board waits for the reply, the simulator may ask things of it.
function exchange(text) {
  var items = itemsLeft();
  send(items, text);
  for (var message = receive(); message.job; message = receive()) {
    try {
      text = jobs[message.job].apply(undefined, message.values);
      // Only a callback's result need not be JSON, which is quicker.
      if (message.job === "callback") text = '"answer",' + encode(text) + "]";
      else text = '"json",' + stringify({ value: text }) + "]";
    } catch (error) {
      text = encodeAll('"threw"', ["" + error]);
    }
    send(items, text);
  }
  restoreBallast(items);
  if (message.type) throw new (global[message.type] || Error)(message.error);
  return message.value;
}

function tellHost(kind, values) {
  return exchange(encodeAll('"' + kind + '"', values));
}

function callHost(id, name, values) {
  return exchange(encodeAll('"call",' + id + ',"' + name + '"', values));
}

global.$call = callHost;

// The pool doubles whenever it runs out.
function growPool(variables) {
  for (var memory = nativeMemory(); memory.free < variables; memory = nativeMemory()) {
    new Array(memory.free + 100).fill(0);
  }
}

// `spared` variables stay free, and the rest becomes ballast.
jobs.fillPool = function (variables, itemsMax, spared) {
  growPool(variables);
  var filled = nativeMemory().free - Math.max(spared, 20);
  var itemVariables = Math.max(Math.ceil(nativeMemory().free / itemsMax), 4);
  // An item's name takes one.
  while (E.getSizeOf(weight) < itemVariables - 1) weight += "-";
  $ballast.pop();
  hidden.history = $ballast;
  for (var count = Math.ceil(filled / itemVariables); count > 0; count--)
    $ballast.push(weight + "");
  var memory = nativeMemory();
  var filling = { usage: memory.usage, itemVariables: itemVariables, items: itemsLeft() };
  filling.free = memory.free - memory.history;
  tellHost("filled", [filling]);
};

// One item that the interpreter cannot take, so that loops no longer stop to report.
jobs.dropBallast = function () {
  $ballast = [weight];
};
