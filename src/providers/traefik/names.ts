import {
  APPLICATION_LABEL,
  GATEWAY_LABEL,
  NAMESPACE_LABEL,
  PROVIDER_LABEL,
  TENANT_LABEL,
} from '../../gateway/objects/names.js';
import type { TenantGateway } from '../../gateway/objects/types.js';
import type { Observation } from '../../gateway/observation.js';
import type { StringMap } from '../../kube/objects.js';

/** The provider's name, and that of the proxy's container. */
export const TRAEFIK = 'traefik';
/** The chart's ClusterRole with what a proxy may do in a namespace that it serves. */
export const PROXY_ROLE = 'gateway-reconciler-proxy';
export const PROXY_PORTS = { http: 80, https: 443 };

export const ANNOTATIONS = {
  /** On the Service and the Deployment: the keys that came from the spec, so that we later remove those and no others. */
  specKeys: 'gateway-reconciler.dev/spec-keys',
  /** On the Deployment: the image, the class and the namespace selector of its pod template, as we last set them. */
  image: 'gateway-reconciler.dev/image',
  ingressClass: 'gateway-reconciler.dev/ingress-class',
  selector: 'gateway-reconciler.dev/namespace-selector',
  /** On the Deployment: a digest of its arguments, as we last set them. */
  arguments: 'gateway-reconciler.dev/arguments',
  /** On the Deployment: the nodePorts of a deleted Service that could not be made again at once. */
  nodePorts: 'gateway-reconciler.dev/node-ports',
  /** On the Deployment: a digest of the patch that admission undoes. */
  overridden: 'gateway-reconciler.dev/overridden',
  /** On the pods: their account's uid. Their tokens end with that account, so a new one needs new pods. */
  account: 'gateway-reconciler.dev/account-uid',
  /** On the pods: makes a template differ from an earlier one that is otherwise equal. */
  revision: 'gateway-reconciler.dev/revision',
  /** On the Deployment, during a move: nginx's pod template, for undoing it. */
  nginxTemplate: 'gateway-reconciler.dev/nginx-template',
  /** On the pods: the Traefik configuration behind their readiness probe. */
  readyRoute: 'gateway-reconciler.dev/ready-route',
  /** On a RoleBinding: when its namespace was first seen to be served no more. */
  leavingSince: 'gateway-reconciler.dev/leaving-since',
};

/** Not the gateway's own name, since the operator's account of that name may read every Secret. No gateway's name has a dot. */
export function accountNameOf({ metadata }: TenantGateway): string {
  return `${TRAEFIK}.${metadata.name}`;
}

export function bindingNameOf({ gateway, facts }: Observation): string {
  return `gateway-reconciler:${facts.namespace}:${gateway.metadata.name}`;
}

/** The labels by which we find a gateway's objects again. */
export function identityLabels({ gateway, facts }: Observation): StringMap {
  return {
    [PROVIDER_LABEL]: TRAEFIK,
    [GATEWAY_LABEL]: gateway.metadata.name,
    [NAMESPACE_LABEL]: facts.namespace,
  };
}

/** The labels by which kubegems finds a gateway's workload. */
export function kubegemsLabels({ metadata, spec }: TenantGateway): StringMap {
  return { [TENANT_LABEL]: spec.tenant, [APPLICATION_LABEL]: metadata.name };
}
