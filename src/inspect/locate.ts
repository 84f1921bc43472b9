import type { TenantGateway } from '../gateway/objects/types.js';
import { nearNames } from './near-names.js';
import type { ListedCluster } from './summary.js';
import { truncate } from '../runtime/text.js';
import { LOCAL_CLUSTER } from '../clusters/members.js';

export class UnknownGateway extends Error {}
export class AmbiguousGateway extends Error {}

/** The gateway of that name: the local one, or else that of the only member that has one. */
export function locateGateway<C extends ListedCluster>(
  clusters: C[],
  name: string,
): { cluster: C; gateway: TenantGateway } {
  const found = clusters.flatMap((cluster) => {
    const gateway = cluster.cache.informers.gateways.get(name);
    return gateway ? { cluster, gateway } : [];
  });
  const chosen = found.length === 1 ? found[0] : found.find(({ cluster }) => cluster.name === LOCAL_CLUSTER);
  if (chosen) return chosen;
  if (found.length > 0) {
    const names = found.map(({ cluster }) => cluster.name).sort();
    throw new AmbiguousGateway(`the gateway "${name}" exists in ${names.join(' and ')}; name the cluster`);
  }
  const near = nearNames(
    name,
    clusters.flatMap(({ cache }) => cache.names()),
  );
  const advice =
    near.length > 0 ? `did you mean ${near.join(', ')}?` : '"gateway-reconciler status" lists them';
  throw new UnknownGateway(`there is no gateway "${truncate(name, 80)}"; ${advice}`);
}
