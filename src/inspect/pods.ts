import type { Pod } from '../gateway/objects/types.js';
import type { ClusterCache } from '../watcher/cluster-cache.js';

/** The pods that a gateway's Service selects. If it selects none, those of its Deployment. */
export function podsOf({ topology, options }: ClusterCache, gateway: string): Pod[] {
  const under = (kind: 'Service' | 'Deployment'): Pod[] => {
    const node = topology.get(kind, gateway, options.namespace);
    return node ? topology.children(node).flatMap(({ object }) => (object as Pod | undefined) ?? []) : [];
  };
  const selected = under('Service');
  return selected.length > 0 ? selected : under('Deployment');
}
