/** The header of an image for LFS, NodeMCU's store of code in flash (app/lua/lflash.h in its firmware). */

/** Of Lua 5.1 with doubles in packed values, which is the default build. */
export const LFS_SIGNATURE = 0xfafaa154;

/** Offsets in the image, once it is out of its gzip. */
export const LFS_HEADER = { signature: 0, regionBytes: 4, mainFunction: 8 };
