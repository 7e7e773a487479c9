// Bends a board's reducers as its faults say. reducer-faults.ts is the other end.
// On Espruino a closure keeps all of its maker's variables, so each has a small maker of its own.
"use strict";
var mishap;
var upgrades = 0;

function bentReducer(reducer) {
  return function () {
    var result;
    tell({ kind: "reducing" });
    if (mishap === "ignore") return undefined;
    if (mishap === "throw") throw "unknown command";
    if (mishap !== "short") result = reducer.apply(this, arguments);
    if (!mishap) return result;
    tell({ kind: "exhausted" });
    throw "not enough memory";
  };
}

function bentReplicate(replicate) {
  return function () {
    var given = arguments;
    tell({ kind: "replicating" });
    if (typeof given[2] === "function") given[2] = bentReducer(given[2]);
    if (upgrades === 0) return replicate.apply(this, given);
    var options = Object.assign({}, given[3]);
    options.version = (options.version || 1) + upgrades;
    return replicate.call(this, given[0], given[1], given[2], options);
  };
}

exports["driftlock-group"] = function (library) {
  var join = library.join;
  library.join = function () {
    var group = join.apply(this, arguments);
    group.replicate = bentReplicate(group.replicate);
    return group;
  };
};

exports.setMishap = function (next) {
  mishap = next;
};

exports.setUpgrades = function (count) {
  upgrades = count;
};
