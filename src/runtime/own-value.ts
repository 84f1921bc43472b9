/** A value by a key that users chose, which may be "constructor". Null counts as absent. */
export function ownValue(map: unknown, key: string): unknown {
  return map && Object.hasOwn(map, key) ? ((map as Record<string, unknown>)[key] ?? undefined) : undefined;
}
