import { type GatewaySummary, isServing, summarizeAll } from '../../inspect/summary.js';
import type { Failure } from '../../queue/failures.js';
import { keyOf } from '../../queue/request.js';
import type { FleetState, WatchedCluster } from '../../telemetry/fleet-state.js';
import { searchIn, wordsOf } from './gateway-search.js';
import { requestFor, syncedClusters } from './lookup.js';
import { ifRedisAnswers, REDIS_AWAY, refusal, suggest, type Suggestion } from './refusals.js';

const PAGE_SIZE = 50;
/** More than this is no use in a menu; the search box finds the rest. */
const MAX_TENANTS = 500;

type Row = GatewaySummary & { failure?: Failure };

const STATES = new Map<string, (row: Row) => boolean>([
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
  const failures = await ifRedisAnswers(Promise.all(synced.map(async ({ queue }) => queue?.failures.all())));
  const listed = synced.map((each, at) => ({ ...each, rows: rowsOf(each, state, failures?.[at]) }));
  const all = listed.flatMap(({ rows }) => rows);
  const matching = listed
    .filter(({ name }) => !cluster || name === cluster)
    .flatMap(({ cache, rows }) => {
      const hasWords = searchIn(cache, words);
      return rows.filter(
        (row) => (!tenant || row.tenant === tenant) && inState(row) && hasWords(row, row.failure?.error),
      );
    })
    .sort((a, b) => troubleOf(b) - troubleOf(a));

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
    rows: matching.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE),
    clusters,
    tenants: tenants.slice(0, MAX_TENANTS),
    oldClusters: troubled.map(({ name }) => name),
    problems: [
      ...troubled.map(({ name, problem }) => `Cluster ${name}: ${problem}`),
      ...(failures ? [] : [`Failures are not shown: ${REDIS_AWAY}`]),
    ],
    suggestions: [
      ...corrections('cluster', cluster, clusters),
      ...corrections('tenant', tenant, tenants),
      ...corrections('q', q.trim(), [...all.map(({ name }) => name), ...tenants]),
    ],
  };
}

function stateFilter(wanted: string | undefined): (row: Row) => boolean {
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

function rowsOf(
  cluster: WatchedCluster,
  state: FleetState,
  failures: Map<string, Failure> | undefined,
): Row[] {
  const rows: Row[] = summarizeAll([cluster], state);
  if (failures?.size)
    for (const row of rows) row.failure = failures.get(keyOf(requestFor(cluster, row.name)));
  return rows;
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

function troubleOf(row: Row): number {
  return row.failure ? 3 : !isServing(row) ? 2 : Number(row.stale !== undefined);
}
