import type { NamespacedName } from '../queue/request.js';
import { plan, type Write } from '../gateway/plan.js';
import type { Observation } from '../gateway/observation.js';

/**
 * Why a gateway was looked at: an event on one of these kinds, or
 * `start` (a new leader's first pass), `resync`, `lost` (added again) and `manual` (the dashboard).
 */
export type Cause =
  | 'service'
  | 'deployment'
  | 'gateway'
  | 'controller'
  | 'class'
  | 'pod'
  | 'schema'
  | 'policy'
  | 'start'
  | 'resync'
  | 'lost'
  | 'manual';

/** What a watcher leaves in Redis for the worker. This is stored data: only add optional fields. */
export interface Snapshot {
  observation: Observation;
  cause: Cause;
  /** When the gateway became due, in milliseconds since 1970. */
  dueSince: number;
  /** The tenant's own limit, in reconciles a second. */
  tenantRate?: number;
}

/** A snapshot, and the writes that are due by it. */
export interface PlannedSnapshot extends Snapshot {
  writes: Write[];
}

/** A snapshot that cannot be planned from counts as none, and the watcher then sends another. */
export function parseSnapshot(text: string | null, request: NamespacedName): PlannedSnapshot | undefined {
  try {
    const snapshot = JSON.parse(text ?? '') as Snapshot;
    const writes = plan(snapshot.observation, new Date());
    const { gateway, facts } = snapshot.observation;
    const { name, resourceVersion } = gateway.metadata;
    const itsOwn = name === request.name && facts.namespace === request.namespace;
    // With no version, the write would be unconditional.
    return itsOwn && resourceVersion && Number.isFinite(snapshot.dueSince)
      ? { ...snapshot, writes }
      : undefined;
  } catch {
    return undefined;
  }
}

/** The form in which a snapshot goes into Redis. */
export function toStored(snapshot: Snapshot): object {
  return snapshot;
}
