import equal from 'fast-deep-equal';
import { Listeners } from '../runtime/listeners.js';
import type { Log } from '../runtime/log.js';
import { Problem } from '../runtime/problem.js';
import { apiPath, type KubeClient } from './client.js';
import { hasStatus, UnreachableError } from './errors.js';
import type { InformerSet } from './informer-set.js';
import type { Informer } from './informer.js';
import { type Collection, type KubeObject, resourceName } from './objects.js';
import { Refresher } from './refresher.js';
import { StartupCheck } from './startup-check.js';

const BURST_MS = 500;

export interface Schema {
  /** Which of the watched kinds the server offers, by resource name. */
  served: string[];
  /** For each subject, by resource name, those of its paths that its CRD keeps. Absent while it has no CRD. */
  kept: Record<string, string[] | undefined>;
}

export interface SchemaOptions {
  /** The custom kinds that we depend on, with the dotted paths that not every version of their CRDs has. */
  subjects: { collection: Collection; paths: readonly string[] }[];
  /** Kinds that nothing watches, but that `served` is to cover too. */
  unwatched?: Collection[];
  vital: boolean;
  log: Log;
}

interface JsonSchema {
  properties?: Record<string, JsonSchema | undefined>;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
}

interface Crd extends KubeObject {
  spec: { versions: { name: string; schema?: { openAPIV3Schema?: JsonSchema } }[] };
}

export const DEFINITIONS: Collection<Crd> = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
};
const API_SERVICES = { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', plural: 'apiservices' };

/** Follows what the cluster's API offers, as CRDs and aggregated APIs come, change and go. */
export class SchemaTracker {
  /** Fires when `schema` or `current` has changed. */
  readonly changes = new Listeners();
  readonly problem: Problem;
  readonly #refresher: Refresher;
  readonly #startup = new StartupCheck();
  #schema: Schema | undefined;
  /** Counts changes to the subjects' CRDs: those that a watch has reported, and those that `schema` includes. */
  readonly #edits = { heard: 0, read: 0 };

  constructor(
    private readonly client: KubeClient,
    private readonly informers: InformerSet,
    private readonly options: SchemaOptions,
  ) {
    this.problem = new Problem(options.log, 'reading the schema');
    this.#refresher = new Refresher(
      (signal) => this.#refresh(signal),
      (error) => {
        const mayBeFatal = options.vital && this.#startup.failed(error);
        this.problem.report(error, mayBeFatal || error instanceof UnreachableError ? 'debug' : 'warn');
      },
      BURST_MS,
    );
    // Where CRDs may not be watched, a kind that starts to be served is the only sign of a change.
    for (const member of informers.members) member.stateChanges.add(() => this.#checkAgainst(member));
    for (const kind of [DEFINITIONS, API_SERVICES]) {
      const informer = informers.add({ ...kind, metadataOnly: true, trim: identityOnly }, 'optional');
      if (kind === DEFINITIONS) this.#announceCrds(informer);
      informer.changes.add(({ old }) => {
        this.markStale();
        if (!options.subjects.some(({ collection }) => resourceName(collection) === old?.metadata.name))
          return;
        this.#edits.heard++;
        this.changes.emit();
      });
    }
  }

  get schema(): Schema | undefined {
    return this.#schema;
  }

  /** False from a change to a subject's CRD until it is read: objects may be pruned in ways that we do not know. */
  get current(): boolean {
    return this.#edits.read === this.#edits.heard;
  }

  markStale(): void {
    this.#refresher.markStale();
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#refresher.run(signal);
  }

  /** Tells informers when their CRD comes or goes, so that they need not poll for it. */
  #announceCrds(definitions: Informer<KubeObject>): void {
    this.informers.lacksCrd = (collection) =>
      definitions.synced && !definitions.problem.error && !definitions.get(resourceName(collection));
    definitions.changes.add(({ old, current }) => {
      const { name } = (current ?? old)?.metadata ?? {};
      for (const member of this.informers.members) {
        if (resourceName(member.collection) === name && (!current || member.notServed)) member.relist();
      }
    });
  }

  /** Asks each API group on its own, so that a broken one fails nothing else. */
  async #refresh(signal: AbortSignal): Promise<void> {
    const failures: unknown[] = [];
    const kinds = this.informers.members
      .map((member) => member.collection)
      .concat(this.options.unwatched ?? [])
      .filter((kind) => !kind.metadataOnly);
    const servedIn = async (apiVersion: string): Promise<string[]> => {
      const wanted = kinds.filter((kind) => kind.apiVersion === apiVersion);
      try {
        const discovery = await this.client.readText(apiPath(apiVersion), signal);
        const { resources } = JSON.parse(discovery) as { resources: { name: string }[] };
        return wanted.filter(({ plural }) => resources.some(({ name }) => name === plural)).map(resourceName);
      } catch (error) {
        if (hasStatus(error, 404)) return [];
        failures.push(error);
        return wanted.map(resourceName).filter((name) => this.#schema?.served.includes(name));
      }
    };
    const { heard } = this.#edits;
    const kept: Schema['kept'] = {};
    for (const { collection, paths } of this.options.subjects) {
      const crd = await this.client.get(DEFINITIONS, resourceName(collection), signal);
      kept[resourceName(collection)] = crd && paths.filter((path) => keeps(crd, collection, path));
    }
    const served = await Promise.all([...new Set(kinds.map((kind) => kind.apiVersion))].map(servedIn));
    this.#startup.worked();
    this.#swap({ served: served.flat(), kept }, heard);
    if (failures.length > 0) throw failures[0];
    this.problem.clear();
  }

  #swap(schema: Schema, editsRead: number): void {
    if (equal(this.#schema, schema) && this.#edits.read === editsRead) return;
    this.#schema = schema;
    this.#edits.read = editsRead;
    for (const member of this.informers.members) {
      if (member.unavailable && schema.served.includes(resourceName(member.collection))) member.relist();
    }
    this.changes.emit();
  }

  #checkAgainst({ collection, synced }: InformerSet['members'][number]): void {
    if (synced && !this.#schema?.served.includes(resourceName(collection))) this.markStale();
  }
}

function keeps({ spec }: Crd, { apiVersion }: Collection, path: string): boolean {
  let schema = spec.versions.find(({ name }) => apiVersion.endsWith(`/${name}`))?.schema?.openAPIV3Schema;
  for (const field of path.split('.')) {
    if (!schema?.properties?.[field]) return schema?.['x-kubernetes-preserve-unknown-fields'] ?? false;
    schema = schema.properties[field];
  }
  return true;
}

/** Drops annotations too, since kubectl puts a CRD's whole schema into one. */
function identityOnly({ metadata: { name, uid, resourceVersion } }: KubeObject): KubeObject {
  return { metadata: { name, uid, resourceVersion } };
}
