import { MEMBER_TOPIC } from "../../firmware/core/group/wire.js";
import { VERIFY_TOPIC } from "../../firmware/core/verify-wire.js";
import { APP_TOPIC, EVENT_TOPIC, LEAVE_TOPIC, REQUEST_TOPIC } from "../../firmware/core/wire.js";

/** What a board's login publishes under the prefix, each followed by its id. */
export const BOARD_TOPICS = [
  REQUEST_TOPIC,
  LEAVE_TOPIC,
  EVENT_TOPIC,
  MEMBER_TOPIC,
  VERIFY_TOPIC,
  APP_TOPIC,
];
