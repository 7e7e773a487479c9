// Takes turns at a lock, and adds each turn to a replicated digest that depends on the order.
var clock = require("driftlock").connect();
var group = require("driftlock-group").join(require("driftlock-order").attach(clock), "line1");
var turns = group.replicate("turns", { count: 0, digest: 0 }, function (state, command) {
  return { count: state.count + 1, digest: (state.digest * 31 + command) % 1000003 };
});
var isStuck = false;

turns.on("change", function (state) {
  print("state", JSON.stringify(state));
});
clock.subscribe("stick/" + clock.id, function () {
  isStuck = true;
});

// getTime() is the host's clock here, so it is the same for every interpreter.
function takeTurn() {
  group.lock("pump", function (grant) {
    var turn = { id: clock.id, token: grant.token, fromMs: getTime() * 1000 };
    if (isStuck) return print("stuck", JSON.stringify(turn));
    turns.submit(grant.token % 1000, function () {
      setTimeout(function () {
        turn.untilMs = getTime() * 1000;
        print("turn", JSON.stringify(turn));
        grant.release();
        takeTurn();
      }, 50);
    });
  });
}
takeTurn();
