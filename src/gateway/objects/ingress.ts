import type { KubeObject } from '../../kube/objects.js';

export interface Ingress extends KubeObject {
  spec?: { ingressClassName?: string; rules?: { host?: string }[] };
}

export function trimIngress({
  metadata: { name, namespace, uid, resourceVersion, annotations },
  spec,
}: Ingress): Ingress {
  const ingressClassName = spec?.ingressClassName ?? annotations?.['kubernetes.io/ingress.class'];
  return {
    metadata: { name, namespace, uid, resourceVersion },
    spec: { ingressClassName, rules: spec?.rules?.map(({ host }) => ({ host })) },
  };
}
