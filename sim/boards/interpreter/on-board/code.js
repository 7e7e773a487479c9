// The Linux build opens its flash's file again for every 16 characters that it reads. So functions
// of the firmware move into the pool, where each takes its room from a reserve, and is not counted.
var CODE = "\xffcod";
var RESERVE_VARIABLES_MAX = 2500;
var reserve;

function reserveForCode(spareVariables) {
  reserve = new Array(Math.min(spareVariables, RESERVE_VARIABLES_MAX)).fill(0);
}

// Only for a function that defines no other, since a closure would copy its text.
global.$moveToPool = function (fn) {
  var items = itemsLeft();
  var text = "" + fn[CODE];
  // In flash it takes one.
  var variables = E.getSizeOf(text) - 1;
  if (variables <= reserve.length) {
    for (; variables > 0; variables--) reserve.pop();
    fn[CODE] = text;
  }
  text = undefined;
  restoreBallast(items);
};
