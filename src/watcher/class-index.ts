import type { Change, Informer } from '../kube/informer.js';
import { hasFinalizer, type KubeObject } from '../kube/objects.js';
import { MultiMap } from '../runtime/multi-map.js';
import { classOfController, classOfGateway, GATEWAY_FINALIZER } from '../gateway/objects/names.js';
import type { NginxIngressController, TenantGateway } from '../gateway/objects/types.js';
import type { Facts } from '../gateway/observation.js';

/** Which gateways ask for each ingress class, and which controller objects use it. */
export class ClassIndex {
  readonly #gateways = new MultiMap<string>();
  readonly #controllers = new MultiMap<string>();
  /** For a gateway that changed its class: from when its claim counts. It must displace no earlier claimant. */
  readonly #claimedAt = new Map<string, string>();

  constructor(
    private readonly gateways: Pick<Informer<TenantGateway>, 'get'>,
    private readonly namespace: string,
  ) {}

  gatewaysOf(className: string): string[] {
    return [...this.#gateways.get(className)];
  }

  /** Returns the classes whose other claimants must be looked at again. */
  gatewayChanged(change: Change<TenantGateway>): string[] {
    const { old, current } = change;
    const moved = reindex(this.#gateways, change, classOfGateway, ({ metadata }) => metadata.name);
    // A new gateway is the youngest claimant, and so displaces nobody.
    if (!old) return [];
    if (!current) this.#claimedAt.delete(old.metadata.name);
    else if (moved.length > 0) {
      const times = this.#claimants(classOfGateway(current)).map((each) => this.#claimTime(each));
      this.#claimedAt.set(current.metadata.name, times.sort().at(-1) ?? '');
    }
    // Each step of a deletion can free the class.
    return current?.metadata.deletionTimestamp ? [classOfGateway(old), ...moved] : moved;
  }

  controllerChanged(change: Change<NginxIngressController>): string[] {
    return reindex(this.#controllers, change, classOfController, ({ metadata: { name, namespace } }) =>
      namespace === this.namespace ? name : `${namespace}/${name}`,
    );
  }

  /** A class that is in use stays with its user; otherwise the first gateway to ask has it. */
  factsFor(gateway: TenantGateway): Pick<Facts, 'classHolder' | 'classShared'> {
    const className = classOfGateway(gateway);
    const { name } = gateway.metadata;
    for (const user of this.#controllers.get(className)) {
      if (user === name) continue;
      return {
        classHolder: `${this.gateways.get(user) ? 'gateway' : 'NginxIngressController'} ${user}`,
        classShared: true,
      };
    }
    const claimants = this.#claimants(className);
    // Times have whole seconds; within one, the first that we saw stays first.
    const first = claimants.reduce(
      (best, next) => (this.#claimTime(next) < this.#claimTime(best) ? next : best),
      claimants[0] ?? gateway,
    ).metadata.name;
    return {
      classHolder: first === name ? undefined : `gateway ${first}`,
      classShared: claimants.some(({ metadata }) => metadata.name !== name && !metadata.deletionTimestamp),
    };
  }

  /** A deleted gateway holds its class until we have cleaned up after it. */
  #claimants(className: string): TenantGateway[] {
    return this.gatewaysOf(className)
      .flatMap((name) => this.gateways.get(name) ?? [])
      .filter((gateway) => !gateway.metadata.deletionTimestamp || hasFinalizer(gateway, GATEWAY_FINALIZER));
  }

  #claimTime({ metadata }: TenantGateway): string {
    return this.#claimedAt.get(metadata.name) ?? metadata.creationTimestamp ?? '';
  }
}

function reindex<T extends KubeObject>(
  index: MultiMap<string>,
  { old, current }: Change<T>,
  classOf: (object: T) => string,
  nameOf: (object: T) => string,
): string[] {
  const before = old && classOf(old);
  const after = current && classOf(current);
  if (before === after) return [];
  if (old) index.delete(classOf(old), nameOf(old));
  if (current) index.add(classOf(current), nameOf(current));
  return [before, after].filter((className) => className !== undefined);
}
