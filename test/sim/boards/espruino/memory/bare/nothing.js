/* eslint @typescript-eslint/no-unused-vars: off */
var nothing;
