import type { KubeObject } from '../kube/objects.js';
import type { GatewayKinds } from '../watcher/gateway-topology.js';
import type { NginxIngressController } from '../providers/nginx-operator/objects.js';
import { summarizePorts } from '../gateway/ports.js';

interface ShownKinds extends GatewayKinds {
  NginxIngressController: NginxIngressController;
}

export type ObjectKind = Exclude<keyof ShownKinds, 'Tenant' | 'TenantGateway'>;

export interface Details {
  /** A few words on how the object is doing. */
  detail: string;
  degraded?: boolean;
}

const DETAILS: { [Kind in ObjectKind]: (object: ShownKinds[Kind]) => Details } = {
  NginxIngressController: ({ metadata, status }) => ({
    detail: metadata.deletionTimestamp ? 'being deleted' : status?.deployed ? 'deployed' : 'not deployed yet',
  }),
  Service: ({ spec }) => ({ detail: `${spec.type} ${summarizePorts(spec.ports ?? [])}`.trim() }),
  Deployment: ({ spec: { replicas = 1 }, status }) => ({
    detail: `${status?.availableReplicas ?? 0}/${replicas} available`,
    degraded: (status?.availableReplicas ?? 0) < replicas,
  }),
  Pod: ({ digest, status }) => ({
    detail: digest?.trouble ?? (digest?.ready ? 'ready' : `${status?.phase ?? 'Pending'}, not ready`),
    degraded: !digest?.ready,
  }),
  IngressClass: ({ spec }) => ({ detail: spec?.controller ?? '' }),
  Ingress: ({ spec }) => ({
    detail: [...new Set(spec?.rules?.map(({ host }) => host ?? '*'))].join(', ') || '*',
  }),
};

export function detailsOf(kind: ObjectKind, object: KubeObject): Details {
  return (DETAILS[kind] as (object: KubeObject) => Details)(object);
}
