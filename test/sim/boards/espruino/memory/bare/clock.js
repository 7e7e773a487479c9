var clock = require("driftlock").connect();
