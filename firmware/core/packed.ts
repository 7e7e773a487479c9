/**
 * Marks a long-lived record of numbers. The Espruino build keeps it in a Float64Array, at a third
 * of the memory, so no other object in the module may have a field of the same name.
 */
export function packed<Fields>(record: Fields): Fields {
  return record;
}

/**
 * Marks a record that lasts for one call. It is not worth packing on Espruino, but in Lua it becomes
 * a list as a packed one does, under the same rule for names.
 */
export function shortLived<Fields>(record: Fields): Fields {
  return record;
}
