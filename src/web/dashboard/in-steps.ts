import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { TenantGateway } from '../../gateway/objects/types.js';
import type { ClusterCache } from '../../watcher/cluster-cache.js';

const GATEWAYS_PER_STEP = 200;

/** Visits a cluster's gateways by name. It lets events in between steps, so that an open page delays no status write. */
export async function forEachGateway(
  cache: ClusterCache,
  visit: (gateway: TenantGateway) => void,
): Promise<void> {
  for (const [at, name] of cache.names().sort().entries()) {
    if (at % GATEWAYS_PER_STEP === GATEWAYS_PER_STEP - 1) await yieldToEvents();
    const gateway = cache.informers.gateways.get(name);
    if (gateway) visit(gateway);
  }
}
