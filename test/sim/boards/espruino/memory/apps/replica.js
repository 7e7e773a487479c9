// A replica's state grows, and its commands wait their turn.
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var group = require("driftlock-group").join(order, "room");
var replica = group.replicate("scores", [], function (scores, command) {
  return scores.concat([command]);
});
for (var i = 0; i < 8; i++) replica.submit({ player: "player " + i, points: i });
