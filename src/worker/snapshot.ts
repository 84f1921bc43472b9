import type { Cause } from '../gateway/cause.js';
import type { Observation } from '../gateway/observation.js';
import type { StatusWrite, Write } from '../gateway/writes.js';
import { nginxOperator } from '../providers/nginx-operator/provider.js';
import { dueWrites, providerOf } from '../providers/providers.js';
import type { NamespacedName } from '../queue/request.js';
import { mayTrustSnapshot } from './fast-path.js';

export type { Cause };

/** What a watcher leaves in Redis for the worker. This is stored data: only add optional fields. */
export interface Snapshot {
  observation: Observation;
  cause: Cause;
  /** When the gateway became due, in milliseconds since 1970. */
  dueSince: number;
  /** The tenant's own limit, in reconciles a second. */
  tenantRate?: number;
  /** The one write that is due, if a worker may make it without reading anything. */
  trusted?: StatusWrite;
}

/** A snapshot, and the writes that are due by it unless it is trusted. */
export interface PlannedSnapshot extends Snapshot {
  writes: Write[];
}

/** Workers of version 0.1 know only kubegems' operator, and would give any other gateway an nginx. */
export function needsCurrentWorker(observation: Observation): boolean {
  return observation.facts.mode === 'full' && providerOf(observation) !== nginxOperator;
}

export function trustedWrite(
  observation: Observation,
  cause: Cause,
  writes: Write[],
): StatusWrite | undefined {
  return mayTrustSnapshot({ observation, cause }, writes) ? (writes[0] as StatusWrite) : undefined;
}

/**
 * The form in which a snapshot goes into Redis. A worker of version 0.1 skips one that is wrapped.
 * Where no such worker may take it, a trusted write goes without the objects, and the worker need not plan.
 */
export function toStored({ trusted, ...snapshot }: Snapshot, workersAreCurrent: boolean): object {
  if (!trusted || !workersAreCurrent)
    return needsCurrentWorker(snapshot.observation) ? { wrapped: snapshot } : snapshot;
  const { gateway, facts } = snapshot.observation;
  const { name, uid, resourceVersion } = gateway.metadata;
  const observation = {
    gateway: { metadata: { name, uid, resourceVersion }, spec: { tenant: gateway.spec.tenant } },
    facts: { namespace: facts.namespace },
  };
  return { wrapped: { ...snapshot, observation, trusted } };
}

/** A snapshot that cannot be planned from counts as none, and the watcher then sends another. */
export function parseSnapshot(text: string | null, request: NamespacedName): PlannedSnapshot | undefined {
  try {
    const stored = JSON.parse(text ?? '') as Snapshot & { wrapped?: Snapshot };
    const snapshot = stored.wrapped ?? stored;
    const { observation, cause } = snapshot;
    const writes = snapshot.trusted ? [] : dueWrites(observation, new Date());
    const trusted = snapshot.trusted ?? trustedWrite(observation, cause, writes);
    const { gateway, facts } = observation;
    const { name, resourceVersion } = gateway.metadata;
    const itsOwn = name === request.name && facts.namespace === request.namespace;
    // With no version, the write would be unconditional.
    return itsOwn && resourceVersion && Number.isFinite(snapshot.dueSince)
      ? { ...snapshot, writes, trusted }
      : undefined;
  } catch {
    return undefined;
  }
}
