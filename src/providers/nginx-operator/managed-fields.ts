import { ownValue } from '../../runtime/own-value.js';

/** A place in an object: the dotted path of a map, and a key in it. */
export interface Place {
  group: string;
  key: string;
}

export interface Field extends Place {
  value: unknown;
}

type Tree = Record<string, unknown>;

/** Lists the keys that we set, so that we later remove those and no others. */
export const MANAGED_ANNOTATION = 'gateway-reconciler.dev/managed-keys';

export function valueAt(object: object, { group, key }: Place): unknown {
  return [...group.split('.'), key].reduce(ownValue, object);
}

/** The fields as a nested object, which serves as a body or as a merge patch. */
export function toTree(fields: Field[]): Tree {
  // No prototypes, since a key may be "__proto__".
  const branch = (): Tree => Object.create(null) as Tree;
  const root = branch();
  for (const { group, key, value } of fields) {
    const parent = group.split('.').reduce((node, name) => (node[name] ??= branch()) as Tree, root);
    parent[key] = value;
  }
  return root;
}

/** The annotation that lists `places`: a JSON object from each group to its keys. */
export function recordOf(places: Place[]): Field {
  const keys: Record<string, string[]> = {};
  for (const { group, key } of places.toSorted(byPath)) (keys[group] ??= []).push(key);
  return {
    group: 'metadata.annotations',
    key: MANAGED_ANNOTATION,
    value: JSON.stringify(keys),
  };
}

function byPath(a: Place, b: Place): number {
  return (a.group === b.group ? a.key < b.key : a.group < b.group) ? -1 : 1;
}

/** What the annotation lists in the given groups. A damaged one lists nothing, so nothing is removed. */
export function recordedIn(annotation: string | undefined, groups: string[]): Place[] {
  try {
    const keys = JSON.parse(annotation ?? '{}') as Record<string, unknown[] | undefined>;
    return groups.flatMap((group) => (keys[group] ?? []).map((key) => ({ group, key: String(key) })));
  } catch {
    return [];
  }
}
