// All of it is built and dropped within one handler.
function report() {
  var rows = [];
  for (var i = 0; i < 80; i++) rows.push([i, i * 0.5]);
  return rows
    .filter(function (row) {
      return row[0] % 2 === 0;
    })
    .map(function (row) {
      return row[1] * 1.5;
    }).length;
}
setTimeout(function () {
  for (var turn = 0; turn < 3; turn++) report();
}, 10);
