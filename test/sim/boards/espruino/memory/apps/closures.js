// Nothing reads `unused` again, and Espruino keeps it all the same.
function counter(name) {
  var count = 0;
  var unused = new Uint8Array(200);
  unused[0] = 1;
  return function (step) {
    return function () {
      count += step;
      return name + count;
    };
  };
}
var counters = [];
for (var i = 0; i < 20; i++) counters.push(counter("counter number " + i)(i));
