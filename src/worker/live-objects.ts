import { classOfGateway, GATEWAY_LABEL, NAMESPACE_LABEL } from '../gateway/objects/names.js';
import type { GatewayStatus, TenantGateway } from '../gateway/objects/types.js';
import { type Found, foundIn, type Observation, type Query, workloadOf } from '../gateway/observation.js';
import { type ObjectWrite, subjectOf } from '../gateway/writes.js';
import type { KubeClient } from '../kube/client.js';
import type { Collection, KubeObject } from '../kube/objects.js';
import { providerOf } from '../providers/providers.js';

/** The API would not take anything else in a path, so such a name names no object. */
const OBJECT_NAME = /^[a-z\d][a-z\d.:-]{0,252}$/;

/** One gateway's objects on the API server, read and written by the provider's description of them. */
export class LiveObjects {
  /** The gateway's objects, by their field in the observation. */
  readonly queries: Record<string, Query>;

  constructor(
    private readonly client: KubeClient,
    private readonly collections: Record<string, Collection>,
    private readonly cached: Observation,
    private readonly signal: AbortSignal,
  ) {
    this.queries = {
      ...workloadOf(cached.gateway),
      ...providerOf(cached).objectsOf(cached.gateway, cached.facts),
    };
  }

  gateway(): Promise<TenantGateway | undefined> {
    return this.get('gateways', this.cached.gateway.metadata.name) as Promise<TenantGateway | undefined>;
  }

  /**
   * Reads the objects that `reads` picks, and takes the rest from the snapshot. Read the gateway first: a status
   * that another worker wrote from newer objects then makes our write fail.
   * Gives nothing if the snapshot's facts are about another gateway, spec, class or provider. The watcher then asks again.
   */
  async observe(
    gateway: TenantGateway,
    reads: (field: string, query: Query) => boolean,
  ): Promise<Observation | undefined> {
    const { cached } = this;
    const { uid, generation } = cached.gateway.metadata;
    // Facts that come with settings were worked out from one version of the spec.
    const same =
      gateway.metadata.uid === uid && (!cached.facts.settings || gateway.metadata.generation === generation);
    if (!same || classOfGateway(gateway) !== classOfGateway(cached.gateway)) return undefined;
    const answers = Object.entries(this.queries).map(async ([field, query]) => [
      field,
      reads(field, query) ? await this.#answer(query) : foundIn(cached, field),
    ]);
    const objects = Object.fromEntries(await Promise.all(answers)) as object;
    const observation = { ...objects, gateway, facts: cached.facts };
    return providerOf(observation).name === providerOf(cached).name ? observation : undefined;
  }

  async get(kind: string, name: string): Promise<KubeObject | undefined> {
    return OBJECT_NAME.test(name) ? this.client.get(this.collection(kind), name, this.signal) : undefined;
  }

  writeStatus(gateway: TenantGateway, status: GatewayStatus): Promise<unknown> {
    return this.client.patch(this.collection('gateways'), gateway, { status }, this.signal, 'status');
  }

  /** Makes the write, and returns the object as it is afterwards. */
  async write(write: ObjectWrite): Promise<KubeObject | undefined> {
    const { client, signal } = this;
    const kind = this.collection(write.kind);
    // Some kinds are watched in every namespace, and each object then names its own.
    const collection = { ...kind, namespace: kind.namespace ?? subjectOf(write).metadata.namespace };
    if (write.type === 'create') return client.create(collection, write.object, signal);
    if (write.type === 'patch') return client.patch(collection, write.target, write.patch, signal);
    await client.delete(collection, write.target, signal);
    const { metadata } = write.target;
    const deletionTimestamp = new Date().toISOString();
    return metadata.finalizers?.length
      ? { ...write.target, metadata: { ...metadata, deletionTimestamp } }
      : undefined;
  }

  collection(kind: string): Collection {
    const collection = this.collections[kind];
    if (!collection) throw new Error(`this worker does not know ${kind}; give it the watcher's settings`);
    if (!Object.values(this.queries).some((query) => query.kind === kind && query.whole)) return collection;
    return { ...collection, trim: (whole) => ({ ...(collection.trim?.(whole) ?? whole), details: whole }) };
  }

  #answer({ kind, name, sharedName }: Query): Promise<Found> {
    if (name !== undefined) return this.get(kind, name);
    const { gateway, facts } = this.cached;
    if (!OBJECT_NAME.test(gateway.metadata.name) || gateway.metadata.name.length > 63)
      return Promise.resolve([]);
    const labelSelector = `${GATEWAY_LABEL}=${gateway.metadata.name},${NAMESPACE_LABEL}=${facts.namespace}`;
    const selectors = sharedName
      ? { labelSelector: undefined, fieldSelector: `metadata.name=${sharedName}` }
      : { labelSelector };
    return this.client.list({ ...this.collection(kind), ...selectors }, this.signal);
  }
}
