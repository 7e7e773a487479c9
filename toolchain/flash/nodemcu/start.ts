/** Our init.lua waits on a timer before it starts the app. */
export const HOLD_APP = "driftlock_start and driftlock_start:stop()and nil or true";
export const RESUME_APP = "if driftlock_start then driftlock_start:start()end";
