import type { KubeClient } from '../kube/client.js';
import { KINDS, NAMESPACE } from './kinds.js';

const READ = ['list', 'watch'];
const CLUSTER_WIDE = 'gateway-reconciler-proxy-cluster';

/** The chart's ClusterRoles for proxies, less Gateway API. The npm package has no chart to read them from. */
export const PROXY_ROLES = {
  'gateway-reconciler-proxy': [
    { apiGroups: [''], resources: ['services', 'secrets', 'configmaps'], verbs: READ },
    { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs: READ },
    { apiGroups: ['networking.k8s.io'], resources: ['ingresses'], verbs: READ },
    { apiGroups: ['networking.k8s.io'], resources: ['ingresses/status'], verbs: ['update'] },
  ],
  [CLUSTER_WIDE]: [
    { apiGroups: [''], resources: ['namespaces'], verbs: READ },
    { apiGroups: ['networking.k8s.io'], resources: ['ingressclasses'], verbs: READ },
  ],
};

export async function installProxyRoles(client: KubeClient, signal: AbortSignal): Promise<void> {
  for (const [name, rules] of Object.entries(PROXY_ROLES))
    await client.create(KINDS.clusterRoles, { metadata: { name }, rules }, signal);
  const binding = {
    metadata: { name: CLUSTER_WIDE },
    roleRef: { kind: 'ClusterRole', name: CLUSTER_WIDE },
    subjects: [{ kind: 'Group', name: `system:serviceaccounts:${NAMESPACE}` }],
  };
  await client.create(KINDS.clusterRoleBindings, binding, signal);
}
