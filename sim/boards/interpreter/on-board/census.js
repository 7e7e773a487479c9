// Walks the pool between handlers, for the two things that a count of variables gets wrong: text
// takes more of a board's smaller variables than of these, and the probes are not the board's.
var SCOPE = "\xffsco";
// Longer than a name or a string that any board fits in one variable.
var SHORT_NAME = 4;
var SHORT_TEXT = 8;
// A longer name takes a second variable here.
var SHORT_NAME_HERE = 8;
// About what the walk's own lists take.
var CENSUS_VARIABLES = 500;
var addresses, waiting, putOff, census, inlineLimit;

function tally(kind, length, variables) {
  var entry = census[kind][length] || (census[kind][length] = [0, 0]);
  entry[0]++;
  entry[1] += variables;
}

function count(variables, isProbes) {
  census[isProbes ? "probes" : "variables"] += variables;
}

function countName(name, isProbes) {
  count(isProbes && name.length > SHORT_NAME_HERE ? 2 : 1, isProbes);
  if (!isProbes && name.length > SHORT_NAME) tally("names", name.length, 0);
}

// By address, since `indexOf` takes two strings or typed arrays with the same contents for one.
function isNew(value) {
  var address = E.getAddressOf(value);
  return addresses.indexOf(address) < 0 && addresses.push(address);
}

function meet(value, isProbes) {
  var type = typeof value;
  if (type === "object" || type === "function") {
    if (value !== null && !isHandle(value) && isNew(value)) waiting.push(value);
  } else if (type === "number") {
    var isWide = value === (value | 0) && (value >= inlineLimit || value < -inlineLimit);
    if (isWide && !isProbes) census.wideNumbers++;
    if (value !== (value | 0)) count(1, isProbes);
  } else if (type === "string" && value.length > SHORT_TEXT && isNew(value)) {
    count(E.getSizeOf(value), isProbes);
    if (!isProbes) tally("strings", value.length, E.getSizeOf(value));
  } else if (type === "string" && value.length <= SHORT_TEXT) count(1, isProbes);
}

// Only `getSizeOf` lists a function's parameters, and it is slow.
function namesIn(scope) {
  if (typeof scope !== "function") return Object.keys(scope);
  var names = [];
  for (var child of E.getSizeOf(scope, 1)) if (child.name[0] !== "\xff") names.push(child.name);
  return names;
}

// A probe's closure may be all that holds a function of the board's. The rest that it holds waits,
// and is the probe's own if nothing else leads to it.
function visitScope(scope, isProbes) {
  if (!isNew(scope)) return;
  var names = namesIn(scope);
  count(1, isProbes);
  for (var name of names) {
    countName(name, isProbes);
    if (!isProbes || typeof scope[name] === "function") meet(scope[name], false);
    else putOff.push(scope[name]);
  }
}

function visitFunction(fn) {
  var scopes = fn[SCOPE] || [];
  var isListed = Array.isArray(scopes);
  var isProbes = !!(isListed ? scopes[0] || {} : scopes).$probe;
  // The function, its code and their names, its parameters, and its list of scopes.
  count(3 + fn.length + (isListed ? 2 + scopes.length : 1), isProbes);
  for (var scope of isListed ? scopes : [scopes])
    if (!scope.takeCensus) visitScope(scope, isProbes);
}

function visit(value, isProbes) {
  if (typeof value === "function") visitFunction(value);
  else if (value instanceof ArrayBuffer) {
    count(E.getSizeOf(value), isProbes);
    return tally("buffers", value.byteLength, E.getSizeOf(value));
  } else if (isTyped(value)) return meet(value.buffer, isProbes);
  else count(1, isProbes);
  if (Array.isArray(value)) {
    for (var index in value) {
      count(1, isProbes);
      meet(value[index], isProbes);
    }
    return;
  }
  for (var name of Object.getOwnPropertyNames(value)) {
    var property = Object.getOwnPropertyDescriptor(value, name) || {};
    countName(name, isProbes);
    meet(property.value || property.get, isProbes);
  }
}

// Each kind of text is listed by length: how many there are, and their variables here.
function takeCensus(roots, probes, limit) {
  inlineLimit = limit;
  census = { strings: {}, buffers: {}, names: {}, wideNumbers: 0, variables: 0, probes: 0 };
  addresses = [];
  waiting = [];
  putOff = [];
  [global, E, Math, process, console].forEach(isNew);
  for (var root of roots) meet(root, false);
  for (var probe of probes) if (isNew(probe)) visit(probe, true);
  while (waiting.length > 0) visit(waiting.pop(), false);
  while (putOff.length > 0) {
    meet(putOff.pop(), true);
    while (waiting.length > 0) visit(waiting.pop(), true);
  }
  var taken = census;
  addresses = putOff = census = undefined;
  return taken;
}

function appNames() {
  var names = [];
  for (var name in global) if (!hasOwn.call(ownNames, name)) names.push(name);
  return names;
}

jobs.census = function (inlineLimit) {
  shedBallast(CENSUS_VARIABLES);
  var roots = [timers, watches, callbacks, hidden.modules];
  for (var name of appNames()) roots.push(global[name]);
  // The walk does not enter what stands for a peripheral, so its listeners are listed here.
  for (var id in held) for (var key in held[id]) if (key[0] === "#") roots.push(held[id][key]);
  return takeCensus(roots, probes, inlineLimit);
};

// Each of the app's globals that is data, with a census of it alone.
jobs.weighGlobals = function (inlineLimit) {
  var weights = [];
  for (var name of appNames()) {
    var value = global[name];
    if (typeof value === "function" || isHandle(value)) continue;
    weights.push({ name: name, census: takeCensus([value], [], inlineLimit) });
  }
  return weights;
};
