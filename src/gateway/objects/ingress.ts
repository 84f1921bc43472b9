import type { KubeObject } from '../../kube/objects.js';

/** ingress-nginx and Traefik both ignore annotations with any other prefix. */
export const NGINX_PREFIX = 'nginx.ingress.kubernetes.io/';

/** A backend with no `service` names some other kind of resource. */
interface Backend {
  service?: { name: string; port?: { name?: string; number?: number } };
}

interface Path {
  path?: string;
  pathType?: string;
  backend: Backend;
}

export interface Ingress extends KubeObject {
  spec?: {
    ingressClassName?: string;
    defaultBackend?: Backend;
    /** Only whether there are entries is kept. */
    tls?: object[];
    rules?: { host?: string; http?: { paths: Path[] } }[];
  };
}

/**
 * Keeps the class, the rules and nginx's annotations. Their values may hold secrets, so a cached Ingress
 * must not be logged or sent to Redis.
 */
export function trimIngress({ metadata, spec }: Ingress): Ingress {
  const { name, namespace, uid, resourceVersion, annotations = {} } = metadata;
  const kept = Object.entries(annotations).filter(([key]) => key.startsWith(NGINX_PREFIX));
  return {
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      annotations: kept.length > 0 ? Object.fromEntries(kept) : undefined,
    },
    spec: {
      // Both proxies read the old annotation only where the field is absent.
      ingressClassName: spec?.ingressClassName ?? annotations['kubernetes.io/ingress.class'],
      defaultBackend: spec?.defaultBackend,
      tls: spec?.tls?.length ? [{}] : undefined,
      rules: spec?.rules,
    },
  };
}
