import { ConfigError } from '../runtime/errors.js';
import { Flag } from '../runtime/flag.js';
import { runTogether } from '../runtime/lifecycle.js';
import type { Log } from '../runtime/log.js';
import { Problem } from '../runtime/problem.js';
import type { KubeClient } from './client.js';
import { hasStatus, isMisconfiguration, isOutage, UnreachableError } from './errors.js';
import { Informer, type InformerOptions } from './informer.js';
import { type Collection, type KubeObject, resourceName } from './objects.js';

/** What the set needs of an informer, whatever its kind. */
type Member = Omit<Informer<KubeObject>, 'changes'>;

const STUCK_MS = 5 * 60_000;

/**
 * The informers of one cluster: one for each kind, shared by every consumer. While the whole cluster fails,
 * only the first informer keeps trying, and the others wait until it gets through.
 */
export class InformerSet {
  /** Set while every kind that is not optional has been listed. */
  readonly synced = new Flag();
  /** Whether a kind is known to have no CRD. Whoever sets this must call `relist` when the CRD comes. */
  lacksCrd: (collection: Collection) => boolean = () => false;
  readonly #members: Member[] = [];
  readonly #connection: Problem;
  #clusterFails = false;

  constructor(
    private readonly client: KubeClient,
    private readonly log: Log,
  ) {
    this.#connection = new Problem(log, 'the connection to the API server');
  }

  get members(): readonly Member[] {
    return this.#members;
  }

  /** Whether the server answers, and accepts our credentials and rights. */
  get reachable(): boolean {
    const needed = this.#needed();
    if (this.#connection.error ?? needed.some(({ problem }) => isMisconfiguration(problem.error)))
      return false;
    return needed.some(({ synced, problem }) => synced || problem.error);
  }

  get stuck(): boolean {
    return this.#members.some((member) => member.stillForMs > STUCK_MS);
  }

  add<T extends KubeObject>(collection: Collection<T>, need: InformerOptions['need']): Informer<T> {
    const awaitsNews = (): boolean =>
      informer.notServed
        ? need === 'optional' && this.lacksCrd(collection)
        : this.#clusterFails && informer !== this.#members[0] && failsEveryKind(informer.problem.error);
    const informer: Informer<T> = new Informer(this.client, collection, { log: this.log, need, awaitsNews });
    informer.stateChanges.add(() => this.#update());
    this.#members.push(informer);
    return informer;
  }

  /** What keeps the caches from being complete and current. */
  problems(): string[] {
    const each = this.#needed().map(
      ({ problem, synced, collection }) =>
        problem.message ?? (synced ? undefined : `${resourceName(collection)} are not listed yet`),
    );
    return [...new Set(each.filter((problem) => problem !== undefined))];
  }

  run(signal: AbortSignal): Promise<void> {
    return runTogether(
      signal,
      this.#members.map((member) => (scope) => member.run(scope)),
    );
  }

  #needed(): Member[] {
    return this.#members.filter(({ options }) => options.need !== 'optional');
  }

  #update(): void {
    const failed = this.#clusterFails;
    this.#clusterFails = failsEveryKind(this.#members[0]?.problem.error);
    if (failed && !this.#clusterFails) for (const member of this.#members.slice(1)) member.retryNow();
    const needed = this.#needed();
    const lost = needed
      .map(({ problem }) => problem.error)
      .find((error) => error instanceof UnreachableError);
    if (!lost) this.#connection.clear();
    else
      this.#connection.report(lost, lost.untrusted && needed[0]?.options.need === 'vital' ? 'debug' : 'warn');
    this.synced.set(needed.every(({ synced }) => synced));
  }
}

function failsEveryKind(error: unknown): boolean {
  return isOutage(error) || hasStatus(error, 401) || error instanceof ConfigError;
}
