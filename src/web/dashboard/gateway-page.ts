import type { FleetState } from '../../telemetry/fleet-state.js';
import { type GatewaySummary, summarizeAll } from '../../inspect/summary.js';
import type { Failure } from '../../queue/failures.js';
import { keyOf } from '../../queue/request.js';
import { requestFor, syncedClusters } from './lookup.js';
import { ifRedisAnswers, REDIS_AWAY, refusal } from './refusals.js';

const PAGE_SIZE = 50;
/** More than this is no use in a menu; the search box finds the rest. */
const MAX_TENANTS = 500;

type Row = GatewaySummary & { failure?: Failure };

const STATES = new Map<string, (row: Row) => boolean>([
  ['', () => true],
  ['ready', ({ ready }) => ready],
  ['not-ready', ({ ready }) => !ready],
  ['failing', ({ failure }) => failure !== undefined],
]);

export interface GatewayPage {
  now: number;
  total: number;
  matching: number;
  page: number;
  pageSize: number;
  rows: Row[];
  clusters: string[];
  tenants: string[];
  /** Why the list may be incomplete or out of date. */
  problems: string[];
}

/** One page of the gateways that match, those in trouble first. The browser never gets all 10,000. */
export async function readGatewayPage(
  state: FleetState,
  { q = '', cluster, tenant, state: wanted = '', page: asked }: Record<string, string | undefined>,
): Promise<GatewayPage> {
  const inState = STATES.get(wanted);
  if (!inState) throw refusal(400, 'that state is unknown; give ready, not-ready or failing');
  const { rows, redisAnswered } = await rowsOf(state);
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = rows
    .filter((row) => (!cluster || row.cluster === cluster) && (!tenant || row.tenant === tenant))
    .filter((row) => inState(row) && words.every((word) => searchTextOf(row).includes(word)))
    .sort((a, b) => troubleOf(b) - troubleOf(a));
  const page = Math.max(1, Math.min(Math.trunc(Number(asked)) || 1, Math.ceil(matching.length / PAGE_SIZE)));
  return {
    now: Date.now(),
    total: rows.length,
    matching: matching.length,
    page,
    pageSize: PAGE_SIZE,
    rows: matching.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE),
    clusters: state
      .clusters()
      .map(({ name }) => name)
      .sort(),
    tenants: [...new Set(rows.map((row) => row.tenant))].sort().slice(0, MAX_TENANTS),
    problems: [
      ...clusterProblems(state),
      ...(redisAnswered ? [] : [`Failures are not shown: ${REDIS_AWAY}`]),
    ],
  };
}

async function rowsOf(state: FleetState): Promise<{ rows: Row[]; redisAnswered: boolean }> {
  const clusters = syncedClusters(state);
  const failures = await ifRedisAnswers(
    Promise.all(clusters.map(async ({ queue }) => queue?.failures.all())),
  );
  const rows = clusters.flatMap((cluster, at) => {
    const own: Row[] = summarizeAll([cluster]);
    const failed = failures?.[at];
    if (failed?.size) for (const row of own) row.failure = failed.get(keyOf(requestFor(cluster, row.name)));
    return own;
  });
  return { rows, redisAnswered: failures !== undefined };
}

function clusterProblems(state: FleetState): string[] {
  return [
    ...state.clusters().map(({ name, cache }) => ({ name, problem: cache.problems()[0] })),
    ...state.brokenMembers(),
  ].flatMap(({ name, problem }) => (problem ? `Cluster ${name}: ${problem}` : []));
}

function searchTextOf({ name, tenant, reason, ingressClass, addresses }: Row): string {
  return [name, tenant, reason, ingressClass, ...addresses.map(({ value }) => value)].join(' ').toLowerCase();
}

function troubleOf({ failure, ready }: Row): number {
  return failure ? 2 : Number(!ready);
}
