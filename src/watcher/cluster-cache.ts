import equal from 'fast-deep-equal';
import type { KubeClient } from '../kube/client.js';
import { InformerSet } from '../kube/informer-set.js';
import type { Change, Informer } from '../kube/informer.js';
import { type KubeObject, resourceName } from '../kube/objects.js';
import { SchemaTracker } from '../kube/schema-tracker.js';
import { Flag } from '../runtime/flag.js';
import { runTogether } from '../runtime/lifecycle.js';
import { Listeners } from '../runtime/listeners.js';
import type { Log } from '../runtime/log.js';
import { ClassIndex } from './class-index.js';
import { deploymentRequests } from '../gateway/deployment-handler.js';
import { createGatewayTopology, type GatewayKinds } from './gateway-topology.js';
import { type Collections, collectionsIn, controllersOutside } from '../gateway/objects/collections.js';
import { classOfGateway, NEWER_SPEC_PATHS, STATUS_FIELDS } from '../gateway/objects/names.js';
import type { Mode, NginxIngressController } from '../gateway/objects/types.js';
import { PodTroubles } from './pod-troubles.js';
import type { Facts, Observation } from '../gateway/observation.js';
import { serviceRequests } from '../gateway/service-handler.js';
import type { Cause } from '../worker/snapshot.js';

export interface CacheOptions {
  namespace: string;
  mode: Mode;
  /** Whether being refused at start ends the process. A member cluster is only retried. */
  vital: boolean;
  log: Log;
}

type Informers = { [Key in keyof Collections]: Informer<ReturnType<NonNullable<Collections[Key]['trim']>>> };

/** All that a watcher knows of one cluster, and the source of its requests. */
export class ClusterCache {
  /** Set while observations can be trusted. Before that, a Service that is not listed yet looks deleted. */
  readonly synced = new Flag();
  /** A gateway whose plan may have changed. */
  readonly requests = new Listeners<[name: string, cause: Cause]>();
  /** Every gateway's plan may have changed. */
  readonly invalidations = new Listeners<[cause: Cause]>();
  /** An event that a handler filtered out, by kind. */
  readonly filtered = new Listeners<[kind: string]>();
  readonly topology = createGatewayTopology();
  readonly informerSet: InformerSet;
  readonly informers: Informers;
  readonly schema: SchemaTracker;
  readonly #classes: ClassIndex;
  /** Controller objects in other namespaces. They are none of ours, but they hold ingress classes too. */
  readonly #neighbours: Informer<NginxIngressController> | undefined;
  #schemaFacts: Pick<Facts, 'statusFields' | 'prunedPaths'> | undefined;
  readonly #podTroubles = new PodTroubles(this.topology);

  constructor(
    client: KubeClient,
    readonly options: CacheOptions,
  ) {
    const { namespace, mode, vital, log } = options;
    const kinds = collectionsIn(namespace);
    const set = new InformerSet(client, log);
    const always = vital ? 'vital' : 'required';
    const inFullMode = mode === 'full' ? always : 'optional';
    this.informerSet = set;
    this.informers = {
      gateways: set.add(kinds.gateways, always),
      services: set.add(kinds.services, always),
      deployments: set.add(kinds.deployments, always),
      controllers: set.add(kinds.controllers, inFullMode),
      ingressClasses: set.add(kinds.ingressClasses, inFullMode),
      pods: set.add(kinds.pods, 'optional'),
      ingresses: set.add(kinds.ingresses, 'optional'),
    };
    this.#neighbours = mode === 'full' ? set.add(controllersOutside(namespace), 'optional') : undefined;
    this.schema = new SchemaTracker(client, set, {
      subjects: [
        {
          collection: kinds.gateways,
          paths: [...STATUS_FIELDS.map((field) => `status.${field}`), ...NEWER_SPEC_PATHS],
        },
        ...(mode === 'full' ? [{ collection: kinds.controllers, paths: NEWER_SPEC_PATHS }] : []),
      ],
      vital,
      log,
    });
    this.#classes = new ClassIndex(this.informers.gateways, namespace);
    this.#feedTopology();
    if (mode === 'full') this.#followClasses();
    this.#handleEvents();
    this.#followState();
  }

  run(signal: AbortSignal): Promise<void> {
    return runTogether(signal, [(scope) => this.informerSet.run(scope), (scope) => this.schema.run(scope)]);
  }

  names(): string[] {
    return Array.from(this.informers.gateways.values(), ({ metadata }) => metadata.name);
  }

  tenantOf(name: string): string | undefined {
    return this.informers.gateways.get(name)?.spec.tenant;
  }

  observe(name: string): Observation | undefined {
    const { gateways, controllers, services, deployments, ingressClasses } = this.informers;
    const { mode, namespace } = this.options;
    const gateway = gateways.get(name);
    if (!gateway) return undefined;
    const podTroubles = this.#podsKnown ? this.#podTroubles.of(name) : undefined;
    const facts = { mode, namespace, statusFields: [], ...this.#schemaFacts, podTroubles };
    const seen = { gateway, service: services.get(name), deployment: deployments.get(name), facts };
    if (mode === 'status') return seen;
    return {
      ...seen,
      controller: controllers.get(name),
      ingressClass: ingressClasses.get(classOfGateway(gateway)),
      facts: { ...facts, ...this.#classes.factsFor(gateway) },
    };
  }

  /** Lists everything again and plans every gateway, to repair whatever was missed. */
  resync(): void {
    for (const informer of [...Object.values(this.informers), this.#neighbours]) informer?.relist();
    this.schema.markStale();
    this.invalidations.emit('resync');
  }

  /** What keeps this cache from being complete and current. */
  problems(): string[] {
    const problems = this.informerSet.problems();
    if (problems.length > 0 || this.synced.value) return problems;
    return [this.schema.problem.message ?? 'the gateway CRD is not read yet'];
  }

  get #podsKnown(): boolean {
    return this.informers.pods.synced || this.informers.pods.unavailable;
  }

  #readSchema(): Pick<Facts, 'statusFields' | 'prunedPaths'> | undefined {
    const keptBy = ({ collection }: Informers[keyof Informers]): string[] | undefined =>
      this.schema.schema?.kept[resourceName(collection)];
    const gateway = keptBy(this.informers.gateways);
    const controller = keptBy(this.informers.controllers) ?? NEWER_SPEC_PATHS;
    if (!gateway) return undefined;
    return {
      statusFields: STATUS_FIELDS.filter((field) => gateway.includes(`status.${field}`)),
      prunedPaths: NEWER_SPEC_PATHS.filter((path) => !gateway.includes(path) || !controller.includes(path)),
    };
  }

  #feedTopology(): void {
    for (const informer of Object.values(this.informers) as Informer<KubeObject>[]) {
      const kind = informer.collection.kind as keyof GatewayKinds;
      informer.changes.add(({ old, current }) => {
        if (current) this.topology.set(kind, current);
        else if (old) this.topology.delete(kind, old.metadata.name, old.metadata.namespace);
      });
    }
  }

  /** Runs ahead of the handlers, so that the index is current when they plan. */
  #followClasses(): void {
    const { gateways, controllers, ingressClasses } = this.informers;
    const reconsider = (classes: string[], except?: string): void => {
      if (!this.synced.value) return;
      const claimants = classes.flatMap((each) => this.#classes.gatewaysOf(each));
      for (const name of claimants) if (name !== except) this.requests.emit(name, 'class');
    };
    gateways.changes.add((change) => reconsider(this.#classes.gatewayChanged(change), nameOf(change)));
    controllers.changes.add((change) => reconsider(this.#classes.controllerChanged(change), nameOf(change)));
    this.#neighbours?.changes.add((change) => reconsider(this.#classes.controllerChanged(change)));
    ingressClasses.changes.add((change) => reconsider([nameOf(change)]));
  }

  #handleEvents(): void {
    const { gateways, controllers, services, deployments } = this.informers;
    this.#handle(services, 'service', (change) => serviceRequests(change).map(({ name }) => name));
    this.#handle(deployments, 'deployment', (change) => deploymentRequests(change).map(({ name }) => name));
    // Every gateway event is planned: that is how our own writes are confirmed, and others' noticed.
    this.#handle(gateways, 'gateway', (change) => [nameOf(change)]);
    if (this.options.mode === 'full') this.#handle(controllers, 'controller', (change) => [nameOf(change)]);
    this.#podTroubles.changes.add((name) => this.requests.emit(name, 'pod'));
  }

  #handle<T extends KubeObject>(
    informer: Informer<T>,
    cause: Cause,
    handler: (change: Change<T>) => string[],
  ): void {
    informer.changes.add((change) => {
      if (!this.synced.value) return;
      const names = handler(change);
      if (names.length === 0) this.filtered.emit(informer.collection.kind);
      for (const name of names) this.requests.emit(name, change.listed ? 'resync' : cause);
    });
  }

  #followState(): void {
    const { gateways, controllers, pods } = this.informers;
    const updateGate = (): void => {
      const neighboursKnown = !this.#neighbours || this.#neighbours.synced || this.#neighbours.problem.error;
      const schemaKnown = this.schema.current && this.#schemaFacts;
      this.synced.set(this.informerSet.synced.value && Boolean(schemaKnown && neighboursKnown));
    };
    for (const member of this.informerSet.members) member.stateChanges.add(updateGate);
    this.schema.changes.add(() => {
      const previous = this.#schemaFacts;
      this.#schemaFacts = this.#readSchema();
      if (previous && !equal(previous, this.#schemaFacts)) {
        // The server prunes as it reads, so cached objects may now differ from what it would send.
        gateways.relist();
        controllers.relist();
        this.invalidations.emit('schema');
      }
      updateGate();
    });
    let podsKnown = false;
    pods.stateChanges.add(() => {
      if (podsKnown === this.#podsKnown) return;
      podsKnown = this.#podsKnown;
      this.invalidations.emit('pod');
    });
  }
}

function nameOf({ old, current }: Change<KubeObject>): string {
  return (current ?? old)?.metadata.name ?? '';
}
