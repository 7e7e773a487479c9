function wait(delayMs) {
  return new Promise(function (resolve) {
    setTimeout(resolve, delayMs);
  });
}
var waits = [];
for (var i = 0; i < 10; i++) {
  waits.push(
    wait(10 + i).then(function () {
      return wait(10);
    }),
  );
}
Promise.all(waits).then(function () {
  console.log("done");
});
