import type { Ingress } from '../gateway/objects/ingress.js';
import { CONTROLLER_KIND } from '../gateway/objects/names.js';
import type { Deployment, IngressClass, Pod, Service } from '../gateway/objects/types.js';
import { summarizePorts } from '../gateway/ports.js';
import type { KubeObject } from '../kube/objects.js';

export interface Details {
  /** A few words on how the object is doing. */
  detail: string;
  degraded?: boolean;
}

/** A kind that is not here is shown by its name alone. */
const DETAILS: Record<string, ((object: never) => Details) | undefined> = {
  [CONTROLLER_KIND]: ({ status }: { status?: { deployed?: boolean } }) => ({
    detail: status?.deployed ? 'deployed' : 'not deployed yet',
  }),
  Service: ({ spec }: Service) => ({ detail: `${spec.type} ${summarizePorts(spec.ports ?? [])}`.trim() }),
  Deployment: ({ spec: { replicas = 1 }, status }: Deployment) => ({
    detail: `${status?.availableReplicas ?? 0}/${replicas} available`,
    degraded: (status?.availableReplicas ?? 0) < replicas,
  }),
  Pod: ({ digest, status }: Pod) => ({
    detail: digest?.trouble ?? (digest?.ready ? 'ready' : `${status?.phase ?? 'Pending'}, not ready`),
    degraded: !digest?.ready,
  }),
  IngressClass: ({ spec }: IngressClass) => ({ detail: spec?.controller ?? '' }),
  Ingress: ({ spec }: Ingress) => ({
    detail: [...new Set(spec?.rules?.map(({ host }) => host ?? '*'))].join(', ') || '*',
  }),
};

export function detailsOf(kind: string, object: KubeObject): Details {
  if (object.metadata.deletionTimestamp) return { detail: 'being deleted', degraded: true };
  return DETAILS[kind]?.(object as never) ?? { detail: '' };
}
