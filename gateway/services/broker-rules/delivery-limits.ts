export const DAY_MS = 86_400_000;

/** docs/internals/limits.md states these. */
export const DELIVERY_LIMITS = {
  /** A retained publish that would exceed either is refused. */
  retainedBytesMax: 16 * 1024 * 1024,
  retainedBytesPerLoginMax: 4 * 1024 * 1024,
  /** Past either, the login's own longest unused session ends. With none, the new one is not kept. */
  sessionsMax: 25_000,
  sessionsPerLoginMax: 64,
  /** A QoS 1 message that would exceed one of these is held, and is not acknowledged meanwhile. */
  waitingBytesMax: 64 * 1024 * 1024,
  waitingBytesPerReceiverMax: 8 * 1024 * 1024,
  waitingBytesPerSenderMax: 4 * 1024 * 1024,
  /** A message that would exceed this is refused. */
  heldBytesPerLoginMax: 4 * 1024 * 1024,
  /** An absent session that has been full for longer no longer holds up what others can take. */
  fullMsMax: 600_000,
  /** Both count only the time for which the gateway runs. */
  waitingMsMax: 7 * DAY_MS,
  absenceMsMax: 30 * DAY_MS,
};
