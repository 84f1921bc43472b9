import type { V1PodSpec } from '@kubernetes/client-node';
import { GATEWAY_KIND, PROVIDER_LABEL } from '../../gateway/objects/names.js';
import type { Deployment } from '../../gateway/objects/types.js';
import type { Body } from '../../gateway/writes.js';
import { controllerOf, type KubeObject, type StringMap } from '../../kube/objects.js';
import { INGRESSES } from './arguments.js';
import { ANNOTATIONS, TRAEFIK } from './names.js';
import type { Requirement } from './namespaces.js';
import type { WholeDeployment } from './objects.js';
import { wholeOf } from './own-objects.js';

// A field that deployment.ts sets must be listed here, or the cache would show it as missing for ever.
const POD_FIELDS = [
  'serviceAccountName',
  'automountServiceAccountToken',
  'enableServiceLinks',
  'terminationGracePeriodSeconds',
  'securityContext',
  'nodeSelector',
  'tolerations',
  'topologySpreadConstraints',
];
const CONTAINER_FIELDS = [
  'name',
  'image',
  'args',
  'ports',
  'resources',
  'securityContext',
  'volumeMounts',
  'readinessProbe',
  'livenessProbe',
];

/** What the cache keeps of a Deployment of ours: the fields that we set. Others' settings may hold secrets. */
export function detailsOf(object: KubeObject): object | undefined {
  const { metadata, spec } = object as WholeDeployment;
  if (metadata.labels?.[PROVIDER_LABEL] !== TRAEFIK && controllerOf(object)?.kind !== GATEWAY_KIND)
    return undefined;
  const { replicas, strategy, progressDeadlineSeconds, template } = spec;
  const pod = template.spec as V1PodSpec;
  return {
    metadata: {
      labels: metadata.labels,
      annotations: ourAnnotations(metadata.annotations),
      ownerReferences: metadata.ownerReferences,
    },
    spec: {
      replicas,
      strategy,
      progressDeadlineSeconds,
      template: {
        metadata: {
          labels: template.metadata?.labels,
          annotations: ourAnnotations(template.metadata?.annotations),
        },
        spec: {
          ...pick(pod, POD_FIELDS),
          volumes: pod.volumes?.map((volume) => pick(volume, ['name', 'emptyDir', 'downwardAPI'])),
          containers: pod.containers.map((each) =>
            pick(each, each.name === TRAEFIK ? CONTAINER_FIELDS : ['name']),
          ),
        },
      },
    },
  };
}

/** What we last put into the Deployment's pod template. Absent while that is still nginx's. */
export function recorded(
  deployment: Deployment | undefined,
  key: keyof typeof ANNOTATIONS,
): string | undefined {
  return deployment && wholeOf<KubeObject>(deployment).metadata.annotations?.[ANNOTATIONS[key]];
}

/** What the pod template's namespaces were chosen by. */
export function recordedRequirements(deployment: Deployment | undefined): Requirement[] | undefined {
  try {
    const requirements: unknown = JSON.parse(recorded(deployment, 'selector') ?? '');
    return Array.isArray(requirements) ? (requirements as Requirement[]) : undefined;
  } catch {
    return undefined;
  }
}

/** Whether the pod template names any namespace. */
export function servesIngresses(deployment: Deployment): boolean {
  return argumentsIn(deployment).some((arg) => arg.startsWith(INGRESSES));
}

/** The operator overwrites a container's image and arguments together, so the arguments tell whose image it is. */
export function runsTraefik(deployment: Deployment | undefined): boolean {
  return argumentsIn(deployment).some((arg) => arg.startsWith('--entrypoints.'));
}

export function argumentsIn(deployment: Deployment | undefined): string[] {
  const containers = deployment && wholeOf<WholeDeployment>(deployment).spec.template.spec?.containers;
  return containers?.find(({ name }) => name === TRAEFIK)?.args ?? [];
}

function ourAnnotations(annotations: StringMap = {}): StringMap {
  const ours = Object.entries(annotations).filter(([key]) =>
    /^(gateway-reconciler\.dev|prometheus\.io)\//.test(key),
  );
  // Of nginx's template, the cache need only know that it is there.
  return Object.fromEntries(
    ours.map(([key, value]) => [key, key === ANNOTATIONS.nginxTemplate ? '{}' : value]),
  );
}

export function pick(object: object, fields: string[]): Body {
  return Object.fromEntries(Object.entries(object).filter(([field]) => fields.includes(field)));
}
