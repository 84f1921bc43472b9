import { fileURLToPath } from 'node:url';
import { startCluster, type TestCluster } from '../support/cluster.js';
import { NAMESPACE } from '../support/objects.js';
import { Product, startProduct, stopProducts } from '../support/product.js';
import { until } from '../support/wait.js';
import { CONCURRENCY, Load } from './load.js';
import { quantile, repeated, show, spread, table } from './stats.js';
import { cpuDuring, percentOfCore, residentMiB } from './usage.js';

export const NO_RATE_LIMIT = ['--rate-limit', '1000000'];
const WARM_UP_BURSTS = 4;
const BURSTS = 3;

/** Each starts a contender and returns its process. The limit has none. */
const CONTENDERS = {
  limit: async () => undefined,
  async baseline({ kubeconfig }: TestCluster) {
    const script = fileURLToPath(new URL('baseline.js', import.meta.url));
    const baseline = new Product([script, NAMESPACE, String(CONCURRENCY)], { KUBECONFIG: kubeconfig });
    await until('the baseline', () => baseline.lines.includes('started'));
    return baseline;
  },
  async reconciler(cluster: TestCluster) {
    const product = await startProduct('run', { cluster, args: NO_RATE_LIMIT });
    await untilConverged(product);
    return product;
  },
};

export async function untilConverged(watcher: Product) {
  await until('the first pass', () => watcher.logged(/reconciling/).length > 0);
  await until('an empty queue', async () => (await watcher.json('/api/backlog')).backlog === 0, 600_000);
}

/** Measures the limit (no reconciler), a minimal baseline controller and `run`, in turns on one API server. */
export async function compare({ gateways, rounds, idleSeconds }) {
  const cluster = await startCluster();
  const load = new Load(cluster);
  try {
    await load.growTo(gateways);
    await CONTENDERS.reconciler(cluster);
    await load.untilAllHaveStatus();
    await stopProducts();

    const names = Object.keys(CONTENDERS);
    const turns = Object.fromEntries(names.map((name) => [name, []]));
    for (let round = 0; round < rounds; round++) {
      // Each round starts with another contender, so that none always follows the same one.
      for (const name of names.map((_, at) => names[(at + round) % names.length])) {
        console.error(`round ${round + 1} of ${rounds}: ${name}`);
        turns[name].push(await takeTurn(cluster, load, await CONTENDERS[name](cluster)));
        await stopProducts();
      }
    }
    load.writesStatusItself = false;
    const { child } = await CONTENDERS.reconciler(cluster);
    await load.burst();
    await percentOfCore([child.pid], idleSeconds); // Lets the burst's garbage be collected first.
    const idle = await repeated(rounds, async () => (await percentOfCore([child.pid], idleSeconds))[0]);
    return { gateways, contenders: summarize(turns), idlePercentOfCore: spread(idle), turns };
  } finally {
    load.stop();
    await stopProducts();
    await cluster.stop();
  }
}

async function takeTurn(cluster: TestCluster, load: Load, contender: Product | undefined) {
  load.writesStatusItself = !contender;
  await repeated(WARM_UP_BURSTS, () => load.burst());
  await load.latencies(50);
  const latencies = await load.latencies(Math.min(200, load.names.length));

  const changes = BURSTS * load.names.length;
  const before = await cluster.requests({});
  let rates;
  const [cpu = 0] = await cpuDuring(
    contender ? [contender.child.pid] : [],
    async () => (rates = await repeated(BURSTS, () => load.burst())),
  );
  return {
    medianMs: quantile(latencies, 0.5),
    p99Ms: quantile(latencies, 0.99),
    perSecond: quantile(rates, 0.5),
    // Every request but the Service changes themselves, so Lease and watch upkeep count too.
    callsPerChange: ((await cluster.requests({})) - before - changes) / changes,
    cpuMsPerChange: cpu / changes,
    residentMiB: contender ? residentMiB(contender.child.pid) : 0,
  };
}

/** Ratios are taken within each round, since the limit itself drifts. */
function summarize(turns) {
  const ratio = (own, other, measure) => spread(own.map((turn, at) => turn[measure] / other[at][measure]));
  const summaryOf = (own) => ({
    ...Object.fromEntries(
      Object.keys(own[0]).map((measure) => [measure, spread(own.map((turn) => turn[measure]))]),
    ),
    latencyOverLimit: ratio(own, turns.limit, 'medianMs'),
    shareOfLimit: ratio(own, turns.limit, 'perSecond'),
    cpuOverBaseline: ratio(own, turns.baseline, 'cpuMsPerChange'),
  });
  return Object.fromEntries(Object.entries(turns).map(([name, own]) => [name, summaryOf(own)]));
}

export function compareTable({ gateways, contenders, idlePercentOfCore }) {
  const row = (label, measure, digits, target = '') => [
    label,
    ...Object.values(contenders).map((each) => (each[measure].max === 0 ? '' : show(each[measure], digits))),
    target,
  ];
  return table([
    [`${gateways} gateways`, 'the limit', 'baseline', 'gateway-reconciler', 'target'],
    row('Change to status, median, ms', 'medianMs', 1),
    row("The same, over the limit's", 'latencyOverLimit', 2, '≤ 1.3'),
    row('Change to status, p99, ms', 'p99Ms', 1),
    row('Burst, changes a second', 'perSecond', 0),
    row('The same, as a share of the limit', 'shareOfLimit', 2, '≥ 0.9'),
    row('API calls for a change', 'callsPerChange', 2, '≤ 1.05'),
    row('CPU for a change, ms', 'cpuMsPerChange', 2),
    row("The same, over the baseline's", 'cpuOverBaseline', 2, '≤ 1.5'),
    row('Resident memory, MiB', 'residentMiB', 0, '≤ 135'),
    ['Idle, % of a core', '', '', show(idlePercentOfCore, 2), '< 1'],
  ]);
}
