/** These may pass: another gateway has the file, or the disk takes no more. */
export type Obstacle = "in-use" | "full";

/** Time is served in all four. While `full`, what is already stored can still be read. */
export type FileState = "ok" | Obstacle | "damaged";
