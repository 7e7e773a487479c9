/** What a data folder holds. docs/internals/data-folder.md describes each. */

export const SECRET_NAME = "secret.json";
export const LOGINS_NAME = "logins";
export const ERAS_NAME = "eras";
export const CLOCK_NAME = "clock.json";
export const FOLDER_ID_NAME = "folder-id.json";
export const CONSOLE_PASSWORD_NAME = "console-password.json";
export const HTTP_TOKEN_NAME = "http-token.json";
export const GROUPS_NAME = "groups.sqlite";
export const BROKER_NAME = "broker.sqlite";
export const HISTORY_NAME = "history.sqlite";

/** A running gateway keeps these locked. */
export const DATABASES = [GROUPS_NAME, BROKER_NAME, HISTORY_NAME];
export const KEPT_NAMES = [
  SECRET_NAME,
  LOGINS_NAME,
  ERAS_NAME,
  CLOCK_NAME,
  FOLDER_ID_NAME,
  CONSOLE_PASSWORD_NAME,
  HTTP_TOKEN_NAME,
  ...DATABASES,
];

/** Its loss costs nothing, since each board says what it has counted to. */
export const UPDATES_NAME = "updates";

/** Source maps. Without one an error names a line of the built app, so their loss is no alarm. */
export const BUILDS_NAME = "builds";

/** What the last ACL for Mosquitto granted. Without it, apps are not held against that. */
export const GRANTS_NAME = "mosquitto-topics.json";

/** These two are about this one folder, and no backup has them. */
export const INVENTORY_NAME = "inventory.json";
export const LOSSES_NAME = "lost.json";

/** The export of each replica that was reset. They are the operator's, and no backup has them. */
export const RESETS_NAME = "resets";
