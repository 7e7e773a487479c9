require("driftlock").connect();
