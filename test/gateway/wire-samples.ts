/** A reading as the wire has it, from milliseconds. */
export function reading(era: number, nowMs: number, halfWidthMs: number) {
  const us = (ms: number) => Math.round(ms * 1000);
  return [era, us(nowMs), us(halfWidthMs), us(halfWidthMs)].join();
}

export function request({
  boot = 77,
  sequence = 1,
  status = "synced",
  driftPpb = 0,
  atSend = "0,0,0,0",
  answered = 0,
  roundTripUs = 0,
  atReceipt = "0,0,0,0",
} = {}) {
  return [1, boot, sequence, status, driftPpb, 0, atSend, answered, roundTripUs, atReceipt].join();
}
