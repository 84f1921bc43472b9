import type {
  Deployment,
  IngressClass,
  Mode,
  NginxIngressController,
  PodTrouble,
  Service,
  TenantGateway,
} from './objects/types.js';

/** What only a watcher knows, because it takes more than one gateway's objects to tell. */
export interface Facts {
  mode: Mode;
  namespace: string;
  /** The status fields that the gateway CRD keeps. */
  statusFields: readonly string[];
  /** Spec paths that the gateway's CRD or the controller object's prunes, and that so cannot be carried over. */
  prunedPaths?: readonly string[];
  /** Who has a better claim to the gateway's ingress class, such as `gateway shop`. */
  classHolder?: string;
  /** Whether any other gateway or controller object uses that class. */
  classShared?: boolean;
  /** Why pods are stuck. Absent while that is not known yet. */
  podTroubles?: readonly PodTrouble[];
}

/** A gateway, the objects of its name (whoever owns them), and the facts. */
export interface Observation {
  gateway: TenantGateway;
  controller?: NginxIngressController;
  service?: Service;
  deployment?: Deployment;
  ingressClass?: IngressClass;
  facts: Facts;
}
