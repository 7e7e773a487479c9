/* eslint @typescript-eslint/no-unused-vars: off */
var clock = require("driftlock").connect();
var order = require("driftlock-order").attach(clock);
var group = require("driftlock-group").join(order, "room");
