/* eslint @typescript-eslint/no-unused-vars: off */
var clock = require("driftlock").connect();
