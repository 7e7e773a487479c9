// The board's end of the link to the simulator. values.ts has the other end, and the formats.
// Espruino hoists nothing, and a closure copies its text, so none is made once the app runs.
// It also reads a function to its end at every call, so what is rare has a function of its own.
var output = E.openFile("from-board", "w");
var input = E.openFile("to-board", "r");
var stringify = JSON.stringify;
var ID = "\xffid";
var double = new Float64Array(1);
var halves = new Uint32Array(double.buffer);
// What the simulator can have the board do, by name.
var jobs = {};

// Counted text adds its work to $us, and puts the user's line in $line.
global.$us = 0;
global.$line = 0;
var callbacks = (global.$callbacks = []);

// While the board waits for the reply, the simulator may ask things of it.
function exchange(text, itemsBefore) {
  var items = itemsBefore || itemsLeft();
  var message = send(items, text);
  while (message.job) message = send(items, answer(message));
  if (itemsLeft() < items) restoreBallast(items);
  if (message.type) throw errorOf(message);
  return message.value;
}

// The reply is made at the top level, so that a function in it holds on to no scope.
function send(items, text) {
  output.write("[" + $us + "," + $line + "," + items + "," + text + "\n");
  $us = $line = 0;
  return new Function(input.read(input.read(8) - 10000000))();
}

function answer(message) {
  try {
    var value = jobs[message.job].apply(undefined, message.values);
    // Only a callback's result need not be JSON, which is quicker.
    if (message.job === "callback") return encodeAll('"answer"', [value]);
    return '"json",' + stringify({ value: value }) + "]";
  } catch (error) {
    return encodeAll('"threw"', ["" + error]);
  }
}

function errorOf(message) {
  return new (global[message.type] || Error)(message.error);
}

function encodeAll(text, values) {
  for (var index = 0; index < values.length; index++) text += "," + encode(values[index]);
  return text + "]";
}

function encode(value) {
  if (typeof value === "number") return value === (value | 0) ? value : encodeFraction(value);
  if (typeof value === "string") return stringify(value);
  if (isHandle(value)) return '["handle",' + value[ID] + "]";
  return Array.isArray(value) ? encodeAll('["array"', value) : encodeOther(value);
}

function encodeFraction(value) {
  double[0] = value;
  return '["number",' + halves[0] + "," + halves[1] + "]";
}

function encodeOther(value) {
  var type = typeof value;
  if (type === "undefined") return '["undefined"]';
  if (type === "function") return '["callback",' + (callbacks.push(value) - 1) + "]";
  if (type !== "object" || value === null) return stringify(value);
  if (value instanceof ArrayBuffer) value = new Uint8Array(value);
  if (isTyped(value)) return '["typed",' + stringify(value) + "]";
  if (value instanceof RegExp) return encodeAll('["regExp"', [value.source, value.flags]);
  return encodeAll('["object"', Object.entries(value));
}

function isHandle(value) {
  // Indexing a typed array with a name throws.
  return typeof value === "object" && !!value && value.byteLength === undefined && value[ID] >= 0;
}

function isTyped(value) {
  return typeof value === "object" && !!value && value.buffer instanceof ArrayBuffer;
}

function tellHost(kind, values) {
  return exchange(encodeAll('"' + kind + '"', values));
}

function callHost(id, name, values) {
  // Counted first, since the call's text is the link's cost and not the board's.
  var items = itemsLeft();
  return exchange(encodeAll('"call",' + id + ',"' + name + '"', values), items);
}

global.$call = callHost;
