import type { V1LoadBalancerIngress, V1ServicePort } from '@kubernetes/client-node';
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

/** The fields that a gateway and its NginxIngressController have in common. */
export interface SharedSpec {
  replicas?: number | null;
  ingressClass?: string;
  image?: { repository?: string; tag?: string; pullPolicy?: string } | null;
  workload?: {
    extraLabels?: StringMap | null;
    resources?: { limits?: Quantities; requests?: Quantities };
  } | null;
  configMapData?: StringMap | null;
}

export interface ServiceSpec {
  extraLabels?: StringMap | null;
  extraAnnotations?: StringMap | null;
  ports?: ServicePort[];
}

export interface TenantGateway extends KubeObject {
  spec: SharedSpec & { tenant: string; provider?: string; type?: string; service?: ServiceSpec | null };
  status?: GatewayStatus;
}

export interface Service extends KubeObject {
  spec: {
    type?: string;
    ports?: ServicePort[];
    externalIPs?: string[];
    selector?: StringMap;
    externalTrafficPolicy?: string;
  };
  status?: { loadBalancer?: { ingress?: V1LoadBalancerIngress[] } };
}

export interface Deployment extends KubeObject {
  spec: {
    replicas?: number;
    selector?: { matchLabels?: StringMap };
    template: { spec: { containers: { image?: string }[] } };
  };
  status?: {
    observedGeneration?: number;
    replicas?: number;
    updatedReplicas?: number;
    availableReplicas?: number;
    conditions?: Condition[];
  };
  /** Ours: more of the object as the API server has it, for a provider that writes it. */
  details?: object;
}

export interface IngressClass extends KubeObject {
  spec?: { controller?: string };
}

export interface ContainerStatus {
  ready?: boolean;
  restartCount?: number;
  state?: { waiting?: { reason?: string }; terminated?: object };
  lastState?: { terminated?: object };
}

export interface Pod extends KubeObject {
  status?: {
    phase?: string;
    hostIP?: string;
    conditions?: Condition[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
  /** Ours: worked out when the pod is read, so that its long status need not be kept. */
  digest?: { ready: boolean; trouble?: PodTrouble };
}

export type PodTrouble = 'ImagePullBackOff' | 'CrashLoopBackOff' | 'Unschedulable';
