import type { Verdict } from '../kube/conditions.js';
import type { KubeObject } from '../kube/objects.js';
import type { ClusterCache } from '../watcher/cluster-cache.js';
import type { GatewayKinds } from '../watcher/gateway-topology.js';
import { classOfGateway, CONTROLLER_KIND, GATEWAY_KIND } from '../gateway/objects/names.js';
import type { Pod, TenantGateway } from '../gateway/objects/types.js';
import { foreignOwner } from '../gateway/ownership.js';
import { apparentMode } from './assessment.js';
import { detailsOf, type ObjectKind } from './node-details.js';
import { byName } from './summary.js';

export interface TreeNode {
  id: string;
  kind: keyof GatewayKinds | ObjectKind;
  name: string;
  namespace?: string;
  /** `broken`: the reason that the gateway is not ready. */
  state: 'ok' | 'degraded' | 'broken';
  /** A placeholder for an object that should exist. */
  missing: boolean;
  detail: string;
}

export interface ObjectTree {
  nodes: TreeNode[];
  edges: { from: string; to: string }[];
}

/** Where each reason of `Ready` points. Any other points at the gateway itself. */
const CULPRITS = new Map<string, ObjectKind>([
  ['ControllerMissing', CONTROLLER_KIND],
  ['ControllerConflict', CONTROLLER_KIND],
  ['OperatorMissing', CONTROLLER_KIND],
  ['IngressClassConflict', 'IngressClass'],
  ['ServiceMissing', 'Service'],
  ['ServiceConflict', 'Service'],
  ['AddressPending', 'Service'],
  ['DeploymentMissing', 'Deployment'],
  ['DeploymentConflict', 'Deployment'],
  ['NoAvailableReplicas', 'Deployment'],
]);

export function objectTreeOf(cache: ClusterCache, gateway: TenantGateway, verdict: Verdict): ObjectTree {
  return new TreeBuilder(cache, gateway, verdict).build();
}

class TreeBuilder {
  readonly #nodes = new Map<string, TreeNode>();
  readonly #edges: ObjectTree['edges'] = [];
  readonly #culprit: TreeNode['kind'] | undefined;

  constructor(
    private readonly cache: ClusterCache,
    private readonly gateway: TenantGateway,
    private readonly verdict: Verdict,
  ) {
    this.#culprit = verdict.holds ? undefined : (CULPRITS.get(verdict.reason) ?? GATEWAY_KIND);
  }

  build(): ObjectTree {
    const { metadata, spec } = this.gateway;
    const { controllers } = this.cache.providerInformers;
    const tenant = this.#add(undefined, { kind: 'Tenant', name: spec.tenant ?? '', detail: '' });
    const root = this.#add(tenant, { kind: GATEWAY_KIND, name: metadata.name, detail: this.verdict.reason });
    if (!this.verdict.holds) root.state = this.#culprit === GATEWAY_KIND ? 'broken' : 'degraded';

    // In status mode a gateway needs no controller object, and its lack is no fault.
    const controller = controllers?.get(metadata.name);
    const expected = controllers?.synced && !this.verdict.holds && apparentMode(this.gateway) === 'full';
    const owner =
      controller || expected || this.#culprit === CONTROLLER_KIND
        ? this.#addObject(root, CONTROLLER_KIND, controller)
        : root;
    this.#addWorkload(owner, 'Service');
    this.#addWorkload(owner, 'Deployment');
    this.#addClass(root, owner !== root);
    return { nodes: [...this.#nodes.values()], edges: this.#edges };
  }

  #addWorkload(owner: TreeNode, kind: 'Service' | 'Deployment'): void {
    const { topology, options } = this.cache;
    const found = topology.get(kind, this.gateway.metadata.name, options.namespace);
    const node = this.#addObject(owner, kind, found?.object);
    if (!found?.object) return;
    const stranger = foreignOwner(found.object);
    if (stranger) {
      node.detail = `controlled by ${stranger.kind} ${stranger.name}`;
      return;
    }
    for (const { object } of topology.children(found).sort(byName)) {
      const pod = this.#addObject(node, 'Pod', object);
      if (this.verdict.reason !== 'NoAvailableReplicas' || !(object as Pod).digest?.trouble) continue;
      // The deepest cause is the one to mark.
      pod.state = 'broken';
      if (kind === 'Deployment') node.state = 'degraded';
    }
  }

  #addClass(root: TreeNode, expected: boolean): void {
    const { topology, informers } = this.cache;
    const name = classOfGateway(this.gateway);
    const found = topology.get('IngressClass', name);
    // The graph links nothing to a class that does not exist, yet Ingresses may be waiting for it.
    const ingresses = found
      ? topology.children(found).flatMap(({ object }) => object ?? [])
      : [...informers.ingresses.values()].filter(({ spec }) => spec?.ingressClassName === name);
    const missed = (expected && informers.ingressClasses.synced) || this.#culprit === 'IngressClass';
    if (!found && !missed && ingresses.length === 0) return;
    const node = this.#addObject(root, 'IngressClass', found?.object, name);
    const named = ingresses.map((each) => ({
      each,
      name: `${each.metadata.namespace}/${each.metadata.name}`,
    }));
    for (const { each } of named.sort(byName)) this.#addObject(node, 'Ingress', each);
    if (!informers.ingressClasses.synced) Object.assign(node, { missing: false, detail: 'not readable' });
  }

  #addObject(
    parent: TreeNode,
    kind: ObjectKind,
    object: KubeObject | undefined,
    name = object?.metadata.name ?? this.gateway.metadata.name,
  ): TreeNode {
    const { detail, degraded } = object ? detailsOf(kind, object) : { detail: 'missing', degraded: true };
    const namespace =
      kind === 'IngressClass' ? undefined : (object?.metadata.namespace ?? this.cache.options.namespace);
    const state = kind === this.#culprit ? 'broken' : degraded ? 'degraded' : 'ok';
    return this.#add(parent, { kind, name, namespace, detail, state, missing: !object });
  }

  /** A pod comes twice, under the Service and under the Deployment. It is one node with two edges. */
  #add(
    parent: TreeNode | undefined,
    fields: Pick<TreeNode, 'kind' | 'name' | 'detail'> & Partial<TreeNode>,
  ): TreeNode {
    const id = [fields.kind, fields.namespace, fields.name].filter((part) => part !== undefined).join('/');
    const node = this.#nodes.get(id) ?? { id, state: 'ok', missing: false, ...fields };
    this.#nodes.set(id, node);
    if (parent) this.#edges.push({ from: parent.id, to: id });
    return node;
  }
}
