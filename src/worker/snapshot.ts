import type { Cause } from '../gateway/cause.js';
import type { Observation } from '../gateway/observation.js';
import type { Write } from '../gateway/writes.js';
import { nginxOperator } from '../providers/nginx-operator/provider.js';
import { dueWrites, providerOf } from '../providers/providers.js';
import type { NamespacedName } from '../queue/request.js';

export type { Cause };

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

/** Workers of version 0.1 know only kubegems' operator, and would give any other gateway an nginx. */
export function needsCurrentWorker(observation: Observation): boolean {
  return observation.facts.mode === 'full' && providerOf(observation) !== nginxOperator;
}

/** The form in which a snapshot goes into Redis. A worker of version 0.1 skips one that is wrapped. */
export function toStored(snapshot: Snapshot): object {
  return needsCurrentWorker(snapshot.observation) ? { wrapped: snapshot } : snapshot;
}

/** A snapshot that cannot be planned from counts as none, and the watcher then sends another. */
export function parseSnapshot(text: string | null, request: NamespacedName): PlannedSnapshot | undefined {
  try {
    const stored = JSON.parse(text ?? '') as Snapshot & { wrapped?: Snapshot };
    const snapshot = stored.wrapped ?? stored;
    const writes = dueWrites(snapshot.observation, new Date());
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
