import type { RbacV1Subject, V1DeploymentSpec, V1RoleRef } from '@kubernetes/client-node';
import { owned } from '../../gateway/objects/collections.js';
import { classOfGateway, NAMESPACE_LABEL, TENANT_LABEL } from '../../gateway/objects/names.js';
import type { TenantGateway } from '../../gateway/objects/types.js';
import type { Facts, Query } from '../../gateway/observation.js';
import type { WatchedKind } from '../../gateway/provider.js';
import type { Collection, KubeObject, Metadata } from '../../kube/objects.js';
import type { OperatorObservation } from '../nginx-operator/objects.js';
import { accountNameOf, ANNOTATIONS, bindingNameOf } from './names.js';

export interface RoleBinding extends KubeObject {
  roleRef: V1RoleRef;
  subjects?: RbacV1Subject[];
}

export interface WholeDeployment extends KubeObject {
  spec: V1DeploymentSpec;
}

/** A few findings in words, and how many there are in all. */
export interface Findings {
  count: number;
  first: string[];
}

/** With no count, so that the status need not be written for each one that comes or goes. */
export function listed({ count, first }: Findings, separator: string): string {
  return first.join(separator) + (count > first.length ? `${separator}and more` : '');
}

/** This travels in snapshots, so it is stored data: only add optional fields. */
export interface TraefikFacts {
  /** Why we cannot work on the gateway. If that is not `lasting`, a list is only slow. */
  unavailable?: { lasting: boolean; message: string };
  /** The namespaces to serve, sorted. */
  namespaces: string[];
  /** Those that are selected too, but are over the limit. */
  leftOut?: Findings;
  gatewayClassesListed?: boolean;
  /** With `gatewayApi`: what the cluster lacks for it. */
  missingForRoutes?: string[];
  /** While nginx serves, what `check` finds. Later, what Traefik does not honour in the served Ingresses. */
  findings?: Findings;
  /** Why there are no `findings`. */
  ingressesUnlisted?: { lasting: boolean; message: string };
}

export interface TraefikObservation extends OperatorObservation {
  account?: KubeObject;
  budget?: KubeObject;
  bindings?: RoleBinding[];
  /** The IngressClasses that we made for the gateway. Besides its class, an earlier one that old pods still serve. */
  ownClasses?: KubeObject[];
  /** Likewise, with `gatewayApi`: the one of its class's name, which may have lost our labels, and all that have them. */
  gatewayClass?: KubeObject;
  gatewayClasses?: KubeObject[];
  facts: Facts & { traefik?: TraefikFacts };
}

const GATEWAY_API = 'gateway.networking.k8s.io/v1';

/** Traefik serves no route until it has listed every one of these. */
export const ROUTE_KINDS: Collection[] = [
  { apiVersion: GATEWAY_API, kind: 'GatewayClass', plural: 'gatewayclasses' },
  { apiVersion: GATEWAY_API, kind: 'Gateway', plural: 'gateways' },
  { apiVersion: GATEWAY_API, kind: 'HTTPRoute', plural: 'httproutes' },
  { apiVersion: GATEWAY_API, kind: 'GRPCRoute', plural: 'grpcroutes' },
  { apiVersion: GATEWAY_API, kind: 'TLSRoute', plural: 'tlsroutes' },
  { apiVersion: GATEWAY_API, kind: 'BackendTLSPolicy', plural: 'backendtlspolicies' },
  { apiVersion: `${GATEWAY_API}beta1`, kind: 'ReferenceGrant', plural: 'referencegrants' },
];

/** All are optional, so that an installation without these rights goes on serving its other gateways. */
export function kindsIn(namespace: string): Record<string, WatchedKind> {
  const labelSelector = `${NAMESPACE_LABEL}=${namespace}`;
  const metadataOf = ({ metadata }: KubeObject): KubeObject => ({ metadata: owned(metadata) });
  const collections: Record<string, Collection> = {
    namespaces: {
      apiVersion: 'v1',
      kind: 'Namespace',
      plural: 'namespaces',
      labelSelector: TENANT_LABEL,
      trim: trimNamespace,
    },
    accounts: {
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      plural: 'serviceaccounts',
      namespace,
      trim: metadataOf,
    },
    budgets: {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      plural: 'poddisruptionbudgets',
      namespace,
      trim: trimBudget,
    },
    bindings: {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      plural: 'rolebindings',
      labelSelector,
      trim: trimBinding,
    },
    gatewayClasses: {
      apiVersion: GATEWAY_API,
      kind: 'GatewayClass',
      plural: 'gatewayclasses',
      labelSelector,
      trim: metadataOf,
    },
  };
  return Object.fromEntries(
    Object.entries(collections).map(([key, collection]) => [key, { collection, need: 'optional' }]),
  );
}

export function objectsOf(
  gateway: TenantGateway,
  facts?: TraefikObservation['facts'],
): Record<string, Query> {
  const { name } = gateway.metadata;
  const ofNginx = {
    controller: { kind: 'controllers', name },
    ingressClass: { kind: 'ingressClasses', name: classOfGateway(gateway), trustAbsence: true },
  };
  // A worker would be refused where the watcher is.
  if (facts && (!facts.traefik || facts.traefik.unavailable)) return ofNginx;
  return {
    ...ofNginx,
    deployment: { kind: 'deployments', name, whole: true },
    account: { kind: 'accounts', name: accountNameOf(gateway), trustAbsence: true },
    budget: { kind: 'budgets', name, trustAbsence: true },
    bindings: {
      kind: 'bindings',
      sharedName: facts && bindingNameOf({ gateway, facts }),
      trustAbsence: true,
    },
    ownClasses: { kind: 'ingressClasses', trustAbsence: true },
    ...((!facts || facts.traefik?.gatewayClassesListed) && {
      gatewayClasses: { kind: 'gatewayClasses', trustAbsence: true },
      ...(gateway.spec.traefik?.gatewayApi && {
        gatewayClass: { kind: 'gatewayClasses', name: classOfGateway(gateway), trustAbsence: true },
      }),
    }),
  };
}

function trimNamespace({
  metadata: { name, uid, resourceVersion, labels, deletionTimestamp },
}: KubeObject): KubeObject {
  return { metadata: { name, uid, resourceVersion, labels, deletionTimestamp } };
}

function trimBudget({ metadata, spec }: KubeObject & { spec?: object }): KubeObject & { spec?: object } {
  return { metadata: owned(metadata), spec };
}

function trimBinding({ metadata, roleRef, subjects }: RoleBinding): RoleBinding {
  const since = metadata.annotations?.[ANNOTATIONS.leavingSince];
  const kept: Metadata = {
    ...owned(metadata),
    ...(since && { annotations: { [ANNOTATIONS.leavingSince]: since } }),
  };
  return { metadata: kept, roleRef, subjects };
}
