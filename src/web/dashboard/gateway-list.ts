import { assess, type Assessment, type GatewaySummary, isServing, summarize } from '../../inspect/summary.js';
import type { Failure } from '../../queue/failures.js';
import { keyOf } from '../../queue/request.js';
import type { FleetState, WatchedCluster } from '../../telemetry/fleet-state.js';
import { searchIn, wordsOf } from './gateway-search.js';
import { forEachGateway } from './in-steps.js';
import { prefixProblem, requestFor, syncedClusters } from './lookup.js';
import { ifRedisAnswers, REDIS_AWAY, refusal, suggest, type Suggestion } from './refusals.js';

const PAGE_SIZE = 50;
/** More than this is no use in a menu; the search box finds the rest. */
const MAX_TENANTS = 500;

type Row = GatewaySummary & { failure?: Failure };

/** Enough of a gateway to filter and sort it. A whole summary costs more, and is made only for one page. */
interface Candidate extends Assessment {
  cluster: WatchedCluster;
  name: string;
  tenant: string;
  failure: Failure | undefined;
}

const STATES = new Map<string, (candidate: Candidate) => boolean>([
  ['ready', ({ ready, stale }) => ready && !stale],
  ['not-ready', (row) => !isServing(row)],
  ['stale', ({ stale }) => stale !== undefined],
  ['paused', ({ paused }) => paused],
  ['failing', ({ failure }) => failure !== undefined],
]);

export interface GatewayList {
  now: number;
  total: number;
  matching: number;
  page: number;
  pageSize: number;
  rows: Row[];
  clusters: string[];
  tenants: string[];
  /** The clusters whose changes are not being followed, so that their rows may be old. */
  oldClusters: string[];
  /** Why the list may be incomplete or out of date. */
  problems: string[];
  /** When nothing matches: what the filters may have meant. */
  suggestions: Suggestion[];
}

/** One page of the gateways that match, those in trouble first. The browser never gets the whole list. */
export async function readGatewayList(
  state: FleetState,
  { q = '', cluster, tenant, state: wanted, page: asked }: Record<string, string | undefined>,
): Promise<GatewayList> {
  const inState = stateFilter(wanted);
  const words = wordsOf(q);
  const synced = syncedClusters(state);
  const taken = prefixProblem(state);
  const failures = taken
    ? undefined
    : await ifRedisAnswers(Promise.all(synced.map(async ({ queue }) => queue?.failures.all())));
  const all: Candidate[] = [];
  const matching: Candidate[] = [];
  for (const [at, each] of synced.entries()) {
    const hasWords = searchIn(each.cache, words);
    await forEachGateway(each.cache, (gateway) => {
      const { name } = gateway.metadata;
      const failure = failures?.[at]?.get(keyOf(requestFor(each, name)));
      const candidate = {
        cluster: each,
        name,
        tenant: gateway.spec.tenant ?? '',
        failure,
        ...assess(each.cache, gateway, state),
      };
      all.push(candidate);
      const chosen = (!cluster || each.name === cluster) && (!tenant || candidate.tenant === tenant);
      if (chosen && inState(candidate) && hasWords(gateway, candidate, failure?.error))
        matching.push(candidate);
    });
  }
  matching.sort((a, b) => troubleOf(b) - troubleOf(a));

  const page = Math.max(1, Math.min(Math.trunc(Number(asked)) || 1, Math.ceil(matching.length / PAGE_SIZE)));
  const clusters = state
    .clusters()
    .map(({ name }) => name)
    .sort();
  const tenants = [...new Set(all.map((row) => row.tenant))].sort();
  const troubled = troubledClusters(state);
  const corrections = (field: string, typed: string | undefined, known: string[]): Suggestion[] =>
    matching.length > 0 || !typed || known.includes(typed) ? [] : suggest(field, typed, known);
  return {
    now: Date.now(),
    total: all.length,
    matching: matching.length,
    page,
    pageSize: PAGE_SIZE,
    rows: matching.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).flatMap((each) => rowOf(each, state)),
    clusters,
    tenants: tenants.slice(0, MAX_TENANTS),
    oldClusters: troubled.map(({ name }) => name),
    problems: [
      ...troubled.map(({ name, problem }) => `Cluster ${name}: ${problem}`),
      ...(failures ? [] : [`Failures are not shown: ${taken ?? REDIS_AWAY}`]),
    ],
    suggestions: [
      ...corrections('cluster', cluster, clusters),
      ...corrections('tenant', tenant, tenants),
      ...corrections('q', q.trim(), [...all.map(({ name }) => name), ...tenants]),
    ],
  };
}

function stateFilter(wanted: string | undefined): (candidate: Candidate) => boolean {
  if (!wanted) return () => true;
  const filter = STATES.get(wanted);
  if (filter) return filter;
  const known = [...STATES.keys()];
  throw refusal(
    400,
    `that state is unknown; give one of ${known.join(', ')}`,
    suggest('state', wanted, known),
  );
}

/** Nothing for a gateway that was deleted while the list was being made. */
function rowOf({ cluster, name, failure }: Candidate, state: FleetState): Row | [] {
  const gateway = cluster.cache.informers.gateways.get(name);
  return gateway ? { ...summarize(cluster, gateway, state), failure } : [];
}

function troubledClusters(state: FleetState): { name: string; problem: string }[] {
  return [
    ...state.clusters().flatMap(({ name, cache }) =>
      cache
        .problems()
        .slice(0, 1)
        .map((problem) => ({ name, problem })),
    ),
    ...state.brokenMembers(),
  ];
}

function troubleOf(row: Candidate): number {
  return row.failure ? 3 : !isServing(row) ? 2 : Number(row.stale !== undefined);
}
