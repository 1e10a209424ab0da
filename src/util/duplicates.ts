/** Pairs each item whose key occurred before with the first item that has that key. Items without a key are skipped. */
export function duplicates<T>(items: T[], keyOf: (item: T) => string | number | undefined): [item: T, first: T][] {
  const groups = [...Map.groupBy(items.filter(keyOf), keyOf).values()];
  return groups.flatMap(([first, ...rest]) => rest.map((item): [T, T] => [item, first as T]));
}
