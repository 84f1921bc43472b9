import type {
  V1LabelSelector,
  V1LoadBalancerIngress,
  V1ServicePort,
  V1Toleration,
} from '@kubernetes/client-node';
import type { Condition } from '../../kube/conditions.js';
import type { KubeObject, StringMap } from '../../kube/objects.js';

export type ServicePort = V1ServicePort;

/** `status` writes gateway status and nothing else. */
export type Mode = 'full' | 'status';

export interface Address {
  type: 'IPAddress' | 'Hostname';
  value: string;
}

export interface GatewayStatus {
  ports?: ServicePort[];
  portSummary?: string;
  availableReplicas?: number;
  addresses?: Address[];
  conditions?: Condition[];
  observedGeneration?: number;
}

type Quantities = Record<string, string | number>;

interface Resources {
  limits?: Quantities;
  requests?: Quantities;
}

/** The fields that a gateway and its NginxIngressController have in common. */
export interface SharedSpec {
  replicas?: number | null;
  ingressClass?: string;
  image?: { repository?: string; tag?: string; pullPolicy?: string } | null;
  workload?: {
    extraLabels?: StringMap | null;
    resources?: Resources;
  } | null;
  configMapData?: StringMap | null;
}

export interface ServiceSpec {
  extraLabels?: StringMap | null;
  extraAnnotations?: StringMap | null;
  ports?: ServicePort[];
}

export type LabelSelector = V1LabelSelector;

interface TraefikSpec {
  image?: string;
  args?: string[];
  namespaceSelector?: LabelSelector;
  nodeSelector?: StringMap;
  tolerations?: V1Toleration[];
  externalTrafficPolicy?: string;
  gatewayApi?: boolean;
  acceptDifferences?: boolean;
}

export interface TenantGateway extends KubeObject {
  spec: SharedSpec & {
    tenant: string;
    provider?: string;
    traefik?: TraefikSpec | null;
    type?: string;
    service?: ServiceSpec | null;
  };
  status?: GatewayStatus;
}

// In a Service or Deployment, labels, digests and lists of ports are kept even if they are empty. Where one is absent,
// the snapshot is from version 0.1, which did not keep it, and nothing may be concluded from that.

export interface Service extends KubeObject {
  spec: {
    type?: string;
    ports?: ServicePort[];
    externalIPs?: string[];
    selector?: StringMap;
    externalTrafficPolicy?: string;
  };
  status?: { loadBalancer?: { ingress?: V1LoadBalancerIngress[] }; conditions?: Condition[] };
  /** Added by us: a digest of each annotation's value, since the value may be secret. */
  annotationDigests?: StringMap;
}

export interface Container {
  name?: string;
  image?: string;
  imagePullPolicy?: string;
  resources?: Resources;
  ports?: { name?: string }[];
  /** In the cache, only nginx's `--ingress-class`. Other arguments may be secret. */
  args?: string[];
}

export interface Deployment extends KubeObject {
  spec: {
    replicas?: number;
    paused?: boolean;
    selector?: { matchLabels?: StringMap };
    template: { metadata?: { labels?: StringMap }; spec: { containers: Container[] } };
  };
  status?: {
    observedGeneration?: number;
    replicas?: number;
    updatedReplicas?: number;
    availableReplicas?: number;
    conditions?: Condition[];
  };
  /** Added by us: more of the object as the API server has it, for a provider that writes it. */
  details?: object;
}

export interface IngressClass extends KubeObject {
  spec?: { controller?: string };
}

export interface ContainerStatus {
  name?: string;
  image?: string;
  ready?: boolean;
  restartCount?: number;
  state?: { waiting?: { reason?: string; message?: string }; terminated?: { reason?: string } };
  lastState?: { terminated?: { reason?: string } };
}

export interface Pod extends KubeObject {
  /** Not kept in the cache. */
  spec?: { containers?: Container[]; initContainers?: Container[] };
  status?: {
    phase?: string;
    reason?: string;
    hostIP?: string;
    conditions?: Condition[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
  /** Added by us when the pod is read, so that its long status need not be kept. */
  digest?: PodDigest;
}

export interface PodDigest {
  ready: boolean;
  /** It is being deleted, or is about to be evicted. */
  leaving?: boolean;
  /** Why it does not run, as Kubernetes names it: `ImagePullBackOff`, `Unschedulable`, or `Failed` once it has ended. */
  trouble?: string;
  /** What the trouble is about, such as the image. It is the same for all pods that share the cause. */
  detail?: string;
}
