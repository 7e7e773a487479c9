import type { Logger } from "pino";
import type { TruthSample } from "./feed-types.js";

export interface GatewayOptions {
  dataDir: string;
  prefix: string;
  /** Where MQTT listens. Undefined means every interface. */
  host?: string;
  /** For both ports, 0 picks a free one. One in use rejects with the `code` EADDRINUSE. */
  port: number;
  /** Beyond loopback, every HTTP request needs the token. */
  httpHost: string;
  httpPort: number;
  /** The folder of the dashboard's files. */
  webRoot: string;
  /** Silent without it. */
  log?: Logger;
}

export interface Gateway {
  readonly mqttPort: number;
  readonly httpPort: number;
  /** Holds the token, if one is needed. */
  readonly dashboardUrl: string;
  readonly era: number;
  /** The gateway's time. */
  nowMs(): number;
  /** Shows the true error of an emulated board on the dashboard. */
  recordTruth(sample: TruthSample): void;
  close(): Promise<void>;
}

export declare function startGateway(options: GatewayOptions): Promise<Gateway>;
