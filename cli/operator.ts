/** How a command reaches boards through the broker, as the holder of the data folder. */
import { randomBytes } from "node:crypto";
import { connectAsync, ErrorWithReasonCode, type MqttClient } from "mqtt";
import { loginFor, operatorLogin } from "./passwords.js";

export interface OperatorSite {
  broker: string;
  prefix: string;
  data: string;
  /** On an outside broker, a login to use in place of the operator's, with DRIFTLOCK_MQTT_PASSWORD. */
  username?: string;
  /** PEM certificates to trust in place of Node's own. */
  ca?: string;
}

const CONNECT_TIMEOUT_MS = 5000;
const KEEP_ALIVE_S = 10;

/** Once connected, it reconnects and subscribes again by itself, until it is ended. */
export async function connectAsOperator(site: OperatorSite): Promise<MqttClient> {
  const { broker, prefix, data, username, ca } = site;
  const login =
    username === undefined ? operatorLogin(data, prefix) : loginFor(site, username, true);
  const options = {
    ...login,
    ca,
    // Whoever could guess it could evict the command.
    clientId: `desk-${randomBytes(8).toString("hex")}`,
    connectTimeout: CONNECT_TIMEOUT_MS,
    keepalive: KEEP_ALIVE_S,
    reconnectOnConnackError: true,
    queueQoSZero: false,
  };
  const client = await connectAsync(broker, options, false).catch((error) => {
    throw new Error(
      error instanceof ErrorWithReasonCode
        ? describeRefusal(site)
        : `The gateway is unreachable at ${broker} (${error.code ?? error.message}). Start \`driftlock gateway\` and check the address.`,
    );
  });
  return client.on("error", () => {});
}

function describeRefusal({ broker, username }: OperatorSite): string {
  if (username !== undefined) {
    return `${broker} refused the login of ${username}. Check the username and DRIFTLOCK_MQTT_PASSWORD.`;
  }
  return `${broker} refused the operator's login. Give the --data folder and the prefix that the gateway runs on. A gateway of an earlier release must be upgraded, and Mosquitto given the files of \`credentials --mosquitto\` again.`;
}
