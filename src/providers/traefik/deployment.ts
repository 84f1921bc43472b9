import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import { classOfGateway, PROVIDER_LABEL, replicasOf } from '../../gateway/objects/names.js';
import type { Deployment, TenantGateway } from '../../gateway/objects/types.js';
import { digestOf } from '../../gateway/objects/workload.js';
import type { Observation } from '../../gateway/observation.js';
import { rolloutStage } from '../../gateway/rollout-gaps.js';
import type { Body } from '../../gateway/writes.js';
import { argumentsFor, CONFIG_FOLDER, PORTS, readyRoute, type Serving, STOP_SECONDS } from './arguments.js';
import { recorded } from './deployment-details.js';
import { accountNameOf, ANNOTATIONS, kubegemsLabels, TRAEFIK } from './names.js';
import { requirementsOf } from './namespaces.js';
import type { TraefikObservation, WholeDeployment } from './objects.js';
import { type Wanted, wholeOf } from './own-objects.js';

const DEFAULT_REQUESTS = { cpu: '50m', memory: '128Mi' };
const NOBODY = 65532;

export function imageOf({ gateway, facts }: Observation): string {
  return gateway.spec.traefik?.image?.trim() || (facts.settings?.traefikImage ?? '');
}

/** The Deployment, but for its pod template. */
export function wantedScale({ gateway }: Observation): Wanted {
  const { metadata, spec } = gateway;
  return {
    kind: 'deployments',
    name: metadata.name,
    atFirst: { spec: { replicas: replicasOf(gateway), selector: { matchLabels: { app: metadata.name } } } },
    fixed: {
      metadata: { labels: kubegemsLabels(gateway) },
      spec: {
        // Left out, the count is an autoscaler's to set.
        replicas: spec.replicas ?? undefined,
        strategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0 } },
      },
    },
  };
}

/** The whole Deployment. Unless `forceImage`, the image is set only when ours changes, so that a rewritten one stays. */
export function wantedDeployment(
  observation: TraefikObservation,
  serving: Serving,
  forceImage: boolean,
): Wanted {
  const { gateway, deployment, account } = observation;
  const scale = wantedScale(observation);
  const image = imageOf(observation);
  const pod = deployment && wholeOf<WholeDeployment>(deployment).spec.template.spec;
  const hasImage =
    pod?.containers.some(({ name }) => name === TRAEFIK) && recorded(deployment, 'image') === image;
  const proxy = container(observation, serving);
  const digest = digestOf(JSON.stringify(proxy.args));
  const annotations = {
    [ANNOTATIONS.arguments]: digest,
    [ANNOTATIONS.image]: image,
    [ANNOTATIONS.ingressClass]: classOfGateway(gateway),
    [ANNOTATIONS.selector]: JSON.stringify(requirementsOf(gateway)),
  };
  const template = {
    metadata: {
      labels: { app: gateway.metadata.name, [PROVIDER_LABEL]: TRAEFIK },
      annotations: {
        [ANNOTATIONS.account]: account?.metadata.uid,
        [ANNOTATIONS.readyRoute]: readyRoute(serving),
        [ANNOTATIONS.revision]: revisionFor(deployment, digest),
        'prometheus.io/scrape': 'true',
        'prometheus.io/port': String(PORTS.metrics),
      },
    },
    spec: {
      ...podSpec(gateway),
      // Rules that somebody has set for the pods already are kept.
      topologySpreadConstraints: pod?.topologySpreadConstraints?.length ? undefined : spreadOf(gateway),
      containers: [{ ...proxy, image: hasImage && !forceImage ? undefined : image }],
    },
  };
  const { metadata, spec } = scale.fixed as Record<string, Body>;
  return {
    ...scale,
    fixed: { metadata: { ...metadata, annotations }, spec: { ...spec, template } },
    fromSpec: fromSpec(gateway),
  };
}

/**
 * A namespace that comes and goes again brings an earlier template back. In the middle of a rollout, Kubernetes would
 * reuse that ReplicaSet, count a pod of it that it has just stopped as available, and stop the only one that serves.
 */
function revisionFor(deployment: Deployment | undefined, digest: string): string | undefined {
  const earlier = recorded(deployment, 'arguments');
  const interrupts = deployment && earlier && earlier !== digest && rolloutStage(deployment) === 'replacing';
  return interrupts ? String(deployment.metadata.generation) : undefined;
}

function podSpec(gateway: TenantGateway): Partial<V1PodSpec> {
  const readyFile = {
    path: 'ready.yaml',
    fieldRef: { fieldPath: `metadata.annotations['${ANNOTATIONS.readyRoute}']` },
  };
  return {
    serviceAccountName: accountNameOf(gateway),
    automountServiceAccountToken: true,
    // Every gateway's Service would add variables to every pod.
    enableServiceLinks: false,
    terminationGracePeriodSeconds: STOP_SECONDS.accept + STOP_SECONDS.finish + 5,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NOBODY,
      runAsGroup: NOBODY,
      seccompProfile: { type: 'RuntimeDefault' },
      // Lets a user other than root listen on 80 and 443, with no capability.
      sysctls: [{ name: 'net.ipv4.ip_unprivileged_port_start', value: '0' }],
    },
    volumes: [
      { name: 'traefik-ready', downwardAPI: { items: [readyFile] } },
      // Traefik buffers large requests in files.
      { name: 'traefik-tmp', emptyDir: {} },
    ],
  };
}

function container(observation: Observation, serving: Serving): V1Container {
  // Traefik shows no sign that its Gateway API provider has loaded, and that takes 0.4 s more for each namespace than Ingresses do.
  const successThreshold = serving.routes ? 3 + Math.ceil(serving.namespaces.length * 0.6) : 1;
  return {
    name: TRAEFIK,
    args: argumentsFor(observation, serving),
    ports: Object.entries(PORTS).map(([name, containerPort]) => ({ name, containerPort })),
    readinessProbe: {
      httpGet: { path: '/ready', port: 'traefik' },
      periodSeconds: 1,
      timeoutSeconds: 3,
      failureThreshold: 5,
      successThreshold,
    },
    livenessProbe: { httpGet: { path: '/ping', port: 'traefik' }, timeoutSeconds: 5, failureThreshold: 6 },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    volumeMounts: [
      { name: 'traefik-ready', mountPath: CONFIG_FOLDER, readOnly: true },
      { name: 'traefik-tmp', mountPath: '/tmp' },
    ],
  };
}

function spreadOf({ metadata }: TenantGateway): V1PodSpec['topologySpreadConstraints'] {
  return ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'].map((topologyKey) => ({
    topologyKey,
    maxSkew: 1,
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels: { app: metadata.name } },
  }));
}

function fromSpec({ spec: { workload, traefik } }: TenantGateway): Body {
  const labels = workload?.extraLabels ?? {};
  const { limits = {}, requests = {} } = workload?.resources ?? {};
  // A default request could be above the user's limit.
  const defaults = Object.entries(DEFAULT_REQUESTS).filter(([resource]) => !(resource in limits));
  const resources = { limits, requests: { ...Object.fromEntries(defaults), ...requests } };
  // The API server drops empty fields, and such a toleration would then look missing.
  const tolerations = (traefik?.tolerations ?? []).map((each) =>
    Object.fromEntries(Object.entries(each).filter(([, value]) => value !== '')),
  );
  const pod = {
    nodeSelector: traefik?.nodeSelector ?? {},
    tolerations,
    containers: [{ name: TRAEFIK, resources }],
  };
  return { metadata: { labels }, spec: { template: { metadata: { labels }, spec: pod } } };
}
