import { createHash } from 'node:crypto';
import type { Condition } from '../../kube/conditions.js';
import type { Metadata, StringMap } from '../../kube/objects.js';
import { PROVIDER_LABEL } from './names.js';
import type { Container, Deployment, Service } from './types.js';

// What we keep of a Service and a Deployment. It goes into Redis with each request, so it is small and not secret.

export const CLASS_ARGUMENT = '--ingress-class=';
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const NONE: StringMap = Object.freeze({});

export function trimService({ metadata, spec, status }: Service): Service {
  const { type, ports, externalIPs, selector, externalTrafficPolicy } = spec;
  const ingress = status?.loadBalancer?.ingress?.map(({ ip, hostname, ports: reported }) => {
    const failed = reported?.filter(({ error }) => error);
    return failed?.length ? { ip, hostname, ports: failed } : { ip, hostname };
  });
  const conditions = trimConditions(status?.conditions);
  const annotations = Object.entries(metadata.annotations ?? NONE).filter(([key]) => key !== LAST_APPLIED);
  const kept = trimMetadata(metadata);
  // A provider that writes the Service needs the values themselves.
  if (kept.labels?.[PROVIDER_LABEL]) kept.annotations = Object.fromEntries(annotations);
  return {
    metadata: kept,
    spec: { type, ports, externalIPs, selector, externalTrafficPolicy },
    status: (ingress ?? conditions) && { loadBalancer: { ingress }, conditions },
    annotationDigests:
      annotations.length > 0
        ? Object.fromEntries(annotations.map(([key, value]) => [key, digestOf(value)]))
        : NONE,
  };
}

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 11);
}

export function trimDeployment({ metadata, spec, status = {} }: Deployment): Deployment {
  const { replicas, paused, selector, template } = spec;
  const { observedGeneration, updatedReplicas, availableReplicas } = status;
  const conditions = status.conditions?.flatMap(({ type, status, reason, message }) => {
    if (type === 'ReplicaFailure') return { type, status, reason, message };
    return type === 'Progressing' ? { type, status, reason } : [];
  });
  return {
    metadata: { ...trimMetadata(metadata), generation: metadata.generation },
    spec: {
      replicas,
      paused,
      selector,
      template: {
        metadata: { labels: template.metadata?.labels ?? NONE },
        spec: { containers: template.spec.containers.map(trimContainer) },
      },
    },
    status: {
      observedGeneration,
      replicas: status.replicas,
      updatedReplicas,
      availableReplicas,
      conditions: conditions?.length ? conditions : undefined,
    },
  };
}

function trimContainer({ name, image, imagePullPolicy, resources, ports = [], args }: Container): Container {
  const { limits, requests } = resources ?? {};
  return {
    name,
    image,
    imagePullPolicy,
    resources: (limits ?? requests) && { limits, requests },
    ports: ports.flatMap((port) => (port.name ? { name: port.name } : [])),
    args: args?.filter((each) => each.startsWith(CLASS_ARGUMENT)),
  };
}

function trimMetadata(metadata: Metadata): Metadata {
  const {
    name,
    namespace,
    uid,
    resourceVersion,
    deletionTimestamp,
    ownerReferences,
    labels = NONE,
  } = metadata;
  return { name, namespace, uid, resourceVersion, deletionTimestamp, ownerReferences, labels };
}

function trimConditions(conditions: Condition[] | undefined): Condition[] | undefined {
  return conditions?.map(({ type, status, reason, message }) => ({ type, status, reason, message }));
}
