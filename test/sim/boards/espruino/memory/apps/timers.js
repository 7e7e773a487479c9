function later(index) {
  setTimeout(function () {
    console.log(index);
  }, 50 + index);
}
for (var i = 0; i < 20; i++) later(i);
for (var j = 0; j < 10; j++) setTimeout(later, 20, j);
for (var pin of [D4, D5, D13, D14]) setWatch(later, pin, { repeat: true, edge: "rising" });
setTimeout(clearWatch, 100);
