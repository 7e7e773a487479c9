function later(index) {
  setTimeout(function () {
    console.log(index);
  }, 50 + index);
}
for (var i = 0; i < 20; i++) later(i);
for (var j = 0; j < 10; j++) setTimeout(later, 200, j);
for (var pin of [D4, D5, D12, D13]) setWatch(later, pin, { repeat: true, edge: "rising" });
