type Numbers = Int16Array | Uint16Array | Int32Array | Float64Array;

/** The same array if it has room for `length` values, else a longer copy. */
export function withRoom<Column extends Numbers>(column: Column, length: number): Column {
  if (length <= column.length) return column;
  const longer = new (column.constructor as new (length: number) => Column)(Math.ceil(1.5 * length));
  longer.set(column);
  return longer;
}
