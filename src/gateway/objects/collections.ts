import type { Collection, Metadata } from '../../kube/objects.js';
import { CONTROLLER_API, CONTROLLER_KIND, GATEWAY_API, GATEWAY_KIND } from './names.js';
import { type Ingress, trimIngress } from './ingress.js';
import { digestPod } from './pod-digest.js';
import { withoutTracking } from './tracking.js';
import type {
  Deployment,
  IngressClass,
  NginxIngressController,
  Pod,
  Service,
  TenantGateway,
} from './types.js';

export interface Collections {
  gateways: Collection<TenantGateway>;
  controllers: Collection<NginxIngressController>;
  services: Collection<Service>;
  deployments: Collection<Deployment>;
  ingressClasses: Collection<IngressClass>;
  pods: Collection<Pod>;
  ingresses: Collection<Ingress>;
}

/** The kinds that make up a gateway, each trimmed to the fields that we read. */
export function collectionsIn(namespace: string): Collections {
  return {
    gateways: { apiVersion: GATEWAY_API, kind: GATEWAY_KIND, plural: 'tenantgateways', trim: trimGateway },
    controllers: {
      apiVersion: CONTROLLER_API,
      kind: CONTROLLER_KIND,
      plural: 'nginxingresscontrollers',
      namespace,
      trim: trimController,
    },
    services: { apiVersion: 'v1', kind: 'Service', plural: 'services', namespace, trim: trimService },
    deployments: {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      plural: 'deployments',
      namespace,
      trim: trimDeployment,
    },
    ingressClasses: {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'IngressClass',
      plural: 'ingressclasses',
      trim: trimClass,
    },
    pods: { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespace, trim: trimPod },
    ingresses: {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'Ingress',
      plural: 'ingresses',
      trim: trimIngress,
    },
  };
}

/** The controller objects of every other namespace, with nothing but their class. */
export function controllersOutside(namespace: string): Collection<NginxIngressController> {
  return {
    ...collectionsIn(namespace).controllers,
    namespace: undefined,
    fieldSelector: `metadata.namespace!=${namespace}`,
    trim: ({ metadata, spec }) => ({ metadata: owned(metadata), spec: { ingressClass: spec?.ingressClass } }),
  };
}

function trimGateway({ metadata, spec, status }: TenantGateway): TenantGateway {
  const { name, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp, finalizers } =
    metadata;
  const labels = withoutTracking(metadata.labels);
  const annotations = withoutTracking(metadata.annotations);
  return {
    metadata: {
      name,
      uid,
      resourceVersion,
      generation,
      creationTimestamp,
      deletionTimestamp,
      finalizers,
      labels,
      annotations,
    },
    // kubegems' CRDs accept a gateway with no spec at all.
    spec: spec ?? { tenant: '' },
    status,
  };
}

function trimController({ metadata, spec, status }: NginxIngressController): NginxIngressController {
  const { name, namespace, uid, resourceVersion, deletionTimestamp, finalizers, ownerReferences } = metadata;
  const labels = withoutTracking(metadata.labels);
  const annotations = withoutTracking(metadata.annotations);
  return {
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      deletionTimestamp,
      finalizers,
      ownerReferences,
      labels,
      annotations,
    },
    spec: spec ?? {},
    status,
  };
}

function trimService({ metadata, spec: { type, ports, externalIPs, selector }, status }: Service): Service {
  const ingress = status?.loadBalancer?.ingress?.map(({ ip, hostname }) => ({ ip, hostname }));
  return {
    metadata: owned(metadata),
    spec: { type, ports, externalIPs, selector },
    status: ingress && { loadBalancer: { ingress } },
  };
}

function trimDeployment({
  metadata,
  spec: { replicas, selector, template },
  status,
}: Deployment): Deployment {
  const containers = template.spec.containers.map(({ image }) => ({ image }));
  return {
    metadata: owned(metadata),
    spec: { replicas, selector, template: { spec: { containers } } },
    status: { availableReplicas: status?.availableReplicas },
  };
}

function trimClass({ metadata: { name, uid, resourceVersion }, spec }: IngressClass): IngressClass {
  return { metadata: { name, uid, resourceVersion }, spec: { controller: spec?.controller } };
}

function trimPod(pod: Pod): Pod {
  const { name, namespace, uid, resourceVersion, labels } = pod.metadata;
  return {
    metadata: { name, namespace, uid, resourceVersion, labels },
    status: { phase: pod.status?.phase },
    digest: digestPod(pod),
  };
}

function owned({ name, namespace, uid, resourceVersion, ownerReferences }: Metadata): Metadata {
  return { name, namespace, uid, resourceVersion, ownerReferences };
}
