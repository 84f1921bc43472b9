import equal from 'fast-deep-equal';
import type { Body } from '../../gateway/writes.js';
import { sameQuantity } from '../../kube/quantity.js';
import { ownValue } from '../../runtime/own-value.js';

// We share a Deployment with the API server's defaults, webhooks, autoscalers and people. Server-side apply would
// do this merging, but `plan` must know without a request whether a write is due.

/** Lists whose entries are matched by name. Entries that others added stay. */
const NAMED_LISTS = new Set(['containers', 'volumeMounts', 'sysctls']);
/** The same, but an entry that differs is replaced whole, since its fields exclude each other. */
const NAMED_WHOLE = new Set(['volumes', 'ports']);
/** Values that are replaced whole, for that same reason. */
const WHOLE = new Set(['readinessProbe', 'livenessProbe', 'strategy', 'seccompProfile']);

/**
 * `current` with the values of `wanted`, and without those that `before` lists and `wanted` has dropped.
 * Everything else stays. Parts that are right already are returned as they are, not copied.
 */
export function overlay(current: unknown, wanted: unknown, before?: unknown, key = ''): unknown {
  if (Array.isArray(wanted)) return overlayList(listOf(current), wanted, listOf(before), key) ?? current;
  if (WHOLE.has(key) || !isMap(wanted)) return contains(current, wanted) ? current : wanted;
  const changes: [string, unknown][] = [];
  for (const field of new Set([...Object.keys(wanted), ...(isMap(before) ? Object.keys(before) : [])])) {
    const [old, value, earlier] = [
      ownValue(current, field),
      ownValue(wanted, field),
      ownValue(before, field),
    ];
    if (value === undefined && earlier === undefined) continue;
    // The API server rewrites 0.5 as 500m.
    if ((key === 'limits' || key === 'requests') && sameQuantity(old, value)) continue;
    const next = value === undefined ? undefined : overlay(old, value, earlier, field);
    if (next !== old) changes.push([field, next]);
  }
  return changes.length > 0 ? { ...(current as Body), ...Object.fromEntries(changes) } : current;
}

/** The JSON merge patch that turns one object into the other, if they differ. */
export function patchBetween(from: object, to: object): Body | undefined {
  const changes: [string, unknown][] = [];
  for (const key of from === to ? [] : new Set([...Object.keys(from), ...Object.keys(to)])) {
    const [old, next] = [ownValue(from, key), ownValue(to, key)];
    const change =
      isMap(old) && isMap(next) ? patchBetween(old, next) : equal(old, next) ? undefined : (next ?? null);
    if (change !== undefined) changes.push([key, change]);
  }
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

/** The tree with its values left out, to pass as `before` later. Lists keep what tells their entries apart. */
export function keysIn(tree: unknown, key = ''): unknown {
  if (NAMED_LISTS.has(key))
    return listOf(tree).map((entry) => ({ ...(keysIn(entry) as Body), name: nameOf(entry) }));
  if (!isMap(tree)) return Array.isArray(tree) ? tree : 0;
  const fields = Object.keys(tree).filter((field) => tree[field] !== undefined);
  return Object.fromEntries(fields.sort().map((field) => [field, keysIn(tree[field], field)]));
}

/** Nothing if the list is right already. */
function overlayList(
  current: unknown[],
  wanted: unknown[],
  before: unknown[],
  key: string,
): unknown[] | undefined {
  let next: unknown[];
  if (NAMED_LISTS.has(key) || NAMED_WHOLE.has(key)) {
    const twinIn = (list: unknown[], entry: unknown): unknown =>
      list.find((each) => nameOf(each) === nameOf(entry));
    const updated = current.map((entry) => {
      const ours = twinIn(wanted, entry);
      if (!ours) return entry;
      return NAMED_LISTS.has(key)
        ? overlay(entry, ours, twinIn(before, entry))
        : contains(entry, ours)
          ? entry
          : ours;
    });
    next = [...updated, ...wanted.filter((entry) => !twinIn(current, entry))];
  } else if (key === 'tolerations') {
    const has = (list: unknown[], entry: unknown): boolean => list.some((each) => equal(each, entry));
    const kept = current.filter((entry) => has(wanted, entry) || !has(before, entry));
    next = [...kept, ...wanted.filter((entry) => !has(current, entry))];
  } else {
    next = contains(current, wanted) ? current : wanted;
  }
  return next.length === current.length && next.every((entry, at) => entry === current[at])
    ? undefined
    : next;
}

/** Equal, but for fields that the API server has filled in. */
function contains(current: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) {
    return (
      Array.isArray(current) &&
      current.length === wanted.length &&
      wanted.every((each, at) => contains(current[at], each))
    );
  }
  if (!isMap(wanted)) return current === wanted;
  return isMap(current) && Object.keys(wanted).every((key) => contains(ownValue(current, key), wanted[key]));
}

function isMap(value: unknown): value is Body {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function nameOf(entry: unknown): unknown {
  return ownValue(entry, 'name');
}
