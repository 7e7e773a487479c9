/** Sends a message at QoS 0, through whichever broker feeds the gateway. */
export type Publish = (topic: string, payload: string) => void;
