import { findCondition, type Verdict } from '../kube/conditions.js';
import { hasFinalizer } from '../kube/objects.js';
import type { ClusterCache } from '../watcher/cluster-cache.js';
import { GATEWAY_FINALIZER } from '../gateway/objects/names.js';
import type { Mode, TenantGateway } from '../gateway/objects/types.js';
import { readiness } from '../providers/providers.js';

// The terminal cannot know an installation's mode, and must say what the dashboard says.
// So both go by the marks that a mode leaves on a gateway, and never by their own settings.

export function storedReadiness({ status }: TenantGateway): Verdict | undefined {
  const ready = findCondition(status?.conditions, 'Ready');
  return (
    ready && { holds: ready.status === 'True', reason: ready.reason ?? '', message: ready.message ?? '' }
  );
}

/** Only full mode writes `Applied`. Where the CRD keeps no conditions, its finalizer is the sign. */
export function apparentMode(gateway: TenantGateway): Mode {
  const full = storedReadiness(gateway)
    ? findCondition(gateway.status?.conditions, 'Applied')
    : hasFinalizer(gateway, GATEWAY_FINALIZER);
  return full ? 'full' : 'status';
}

/** Readiness as the cached objects show it, whatever the status says. */
export function liveReadiness(cache: ClusterCache, gateway: TenantGateway): Verdict {
  const { name, deletionTimestamp } = gateway.metadata;
  const judgeAs = (mode: Mode): Verdict => {
    const observation = cache.observe(name, mode);
    if (!observation) throw new Error(`the gateway ${name} is not in the cache`);
    return readiness(observation);
  };
  const plain = judgeAs('status');
  if (apparentMode(gateway) === 'status' || !cache.providerInformers.controllers?.synced) return plain;
  // kubegems' own controller sets the same finalizer, so it alone must not condemn a gateway that serves.
  return plain.holds && !storedReadiness(gateway) && !deletionTimestamp ? plain : judgeAs('full');
}
