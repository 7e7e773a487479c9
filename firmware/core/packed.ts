/**
 * Marks a long-lived record of numbers. The Espruino build keeps it in a Float64Array, at a third
 * of the memory, so no other object in the module may have a field of the same name.
 */
export function packed<Fields>(record: Fields): Fields {
  return record;
}
