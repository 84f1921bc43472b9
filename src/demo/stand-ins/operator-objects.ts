import type { V1ServicePort } from '@kubernetes/client-node';
import type { KubeObject, OwnerReference, StringMap } from '../../kube/objects.js';
import { type Deployment, KINDS, type NginxIngressController, type Service } from '../kinds.js';
import { NGINX_COMMAND } from './nginx-container.js';

// What the operator writes. Each function that takes an old object returns a merge patch for it.

type Body = Record<string, object | undefined>;

const DEFAULT_PORTS: V1ServicePort[] = [
  { name: 'http', port: 80, targetPort: 80 },
  { name: 'https', port: 443, targetPort: 443 },
];

export function classOf({ spec }: NginxIngressController): string {
  return spec?.ingressClass || 'nginx';
}

export function serviceTypeOf({ spec }: NginxIngressController): string {
  return spec?.service?.type || 'NodePort';
}

export function ingressClassFor(owner: NginxIngressController): Body {
  return { metadata: { name: classOf(owner) }, spec: { controller: controllerClassOf(owner) } };
}

/** Like controller-runtime, it refuses an object that has another controlling owner. */
export function ownedMetadata({ metadata: { name, uid } }: NginxIngressController, old?: KubeObject): object {
  const { apiVersion, kind } = KINDS.nginxControllers;
  const isOurs = (owner: OwnerReference): boolean => owner.kind === kind && owner.name === name;
  const others = (old?.metadata.ownerReferences ?? []).filter((owner) => !isOurs(owner));
  const rival = others.find((owner) => owner.controller);
  if (rival) throw new Error(`${name} is already owned by ${rival.kind} ${rival.name}`);
  const reference = { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
  return { name, ownerReferences: [...others, reference] };
}

/** Ports are merged by name, so none is ever removed. Labels and annotations are replaced. */
export function serviceFor(owner: NginxIngressController, old?: Service): Body {
  const { name, labels, annotations } = owner.metadata;
  const wanted = owner.spec?.service;
  const ports = new Map([...DEFAULT_PORTS, ...(old?.spec?.ports ?? [])].map((port) => [port.name, port]));
  for (const port of wanted?.ports ?? []) ports.set(port.name, { ...ports.get(port.name), ...port });
  return {
    metadata: {
      ...ownedMetadata(owner, old),
      labels: replacing(old?.metadata.labels, { ...labels, ...wanted?.extraLabels }),
      annotations: replacing(old?.metadata.annotations, { ...annotations, ...wanted?.extraAnnotations }),
    },
    spec: {
      type: serviceTypeOf(owner),
      selector: replacing(old?.spec?.selector, { app: name }),
      ports: [...ports.values()],
    },
  };
}

export function configMapFor(owner: NginxIngressController, old?: KubeObject & { data?: StringMap }): Body {
  return { metadata: ownedMetadata(owner, old), data: replacing(old?.data, owner.spec?.configMapData) };
}

/** An existing Deployment, whoever owns it, gets new replicas, labels, image, arguments and resources, and no more. */
export function deploymentFor(owner: NginxIngressController, old?: Deployment): Body {
  const { name } = owner.metadata;
  const { replicas = 1, workload } = owner.spec ?? {};
  const template = old?.spec?.template;
  const [first = newContainer(owner), ...sidecars] = template?.spec?.containers ?? [];
  const containers = [{ ...first, ...rewrittenFields(owner) }, ...sidecars];
  return {
    metadata: {
      ...(!old && ownedMetadata(owner)),
      labels: replacing(old?.metadata.labels, workload?.extraLabels),
    },
    spec: {
      replicas,
      ...(!old && { selector: { matchLabels: { app: name } } }),
      template: {
        metadata: { labels: replacing(template?.metadata?.labels, { app: name, ...workload?.extraLabels }) },
        spec: { ...(!old && { serviceAccountName: name }), containers },
      },
    },
  };
}

function rewrittenFields(owner: NginxIngressController): object {
  const { name } = owner.metadata;
  const { image, workload } = owner.spec ?? {};
  return {
    image: `${image?.repository || 'registry.k8s.io/ingress-nginx/controller'}:${image?.tag || 'v1.3.0'}`,
    args: [
      NGINX_COMMAND,
      `--publish-service=$(POD_NAMESPACE)/${name}`,
      `--configmap=$(POD_NAMESPACE)/${name}`,
      `--election-id=${name}-lock`,
      `--ingress-class=${classOf(owner)}`,
      `--controller-class=${controllerClassOf(owner)}`,
    ],
    resources: workload?.resources,
  };
}

function newContainer({ metadata, spec }: NginxIngressController): object {
  const probe = { httpGet: { path: '/healthz', port: 10254 }, initialDelaySeconds: 10 };
  const fromField = (name: string, fieldPath: string): object => ({
    name,
    valueFrom: { fieldRef: { fieldPath } },
  });
  return {
    name: metadata.name,
    imagePullPolicy: spec?.image?.pullPolicy || 'IfNotPresent',
    ports: Object.entries({ http: 80, https: 443, metrics: 10254 }).map(([name, containerPort]) => ({
      name,
      containerPort,
    })),
    env: [
      fromField('POD_NAMESPACE', 'metadata.namespace'),
      fromField('POD_NAME', 'metadata.name'),
      { name: 'LD_PRELOAD', value: '/usr/local/lib/libmimalloc.so' },
    ],
    securityContext: {
      runAsUser: 101,
      allowPrivilegeEscalation: true,
      capabilities: { drop: ['ALL'], add: ['NET_BIND_SERVICE'] },
    },
    lifecycle: { preStop: { exec: { command: ['/wait-shutdown'] } } },
    livenessProbe: { ...probe, failureThreshold: 5 },
    readinessProbe: probe,
  };
}

function controllerClassOf(owner: NginxIngressController): string {
  return `kubegems.io/ingress-nginx-${classOf(owner)}`;
}

/** In a merge patch, null removes a key. */
function replacing(old: StringMap = {}, wanted: StringMap = {}): object {
  return { ...Object.fromEntries(Object.keys(old).map((key) => [key, null])), ...wanted };
}
