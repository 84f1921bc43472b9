import { call } from '../api.js';
import { h } from '../dom.js';
import { duration, number, sum } from '../format.js';
import { badge, banner, card, emptyState, mono, table } from '../parts/blocks.js';
import { GAP_MS, plotTile } from '../parts/plot.js';
import { clustersCard } from './clusters-card.js';
import { newsOf, oldestOf } from './news.js';

/** A tile shows the mean over so long. */
const AVERAGED_MS = 10_000;

export function overviewView(page) {
  return {
    title: 'Overview',
    section: 'overview',
    load: () => call('overview'),
    isOld: ({ clusters }) => clusters.some(({ gateways, problem }) => gateways && problem),
    render: (overview) => [
      h('h1', {}, 'Overview'),
      h('div', { class: 'pair news' }, newsOf(overview).map(newsBanner)),
      !overview.dryRun && h('div', { class: 'tiles' }, tiles(overview)),
      clustersCard(overview, page),
      h('div', { class: 'pair' }, workersCard(overview), watchersCard(overview)),
    ],
  };
}

function newsBanner({ tone, title, text, state }) {
  const label = state === 'not-ready' ? 'See why' : 'See which';
  const shown = banner(
    tone,
    title,
    text,
    state && h('a', { class: 'button', href: `#/gateways?state=${state}` }, label),
  );
  shown.dataset.key = state ?? '';
  return shown;
}

function tiles({ queue, clusters, leader, redisRefusal, trend: samples, now }) {
  // Rates come from the workers' reports, which they cannot write while Redis refuses.
  const reporting = !redisRefusal && now - samples.at(-1)?.at <= GAP_MS;
  const recent = samples.filter(({ at }) => now - at <= AVERAGED_MS);
  const mean = (field) => {
    const values = reporting ? recent.flatMap((sample) => sample[field] ?? []) : [];
    return values.length > 0 ? sum(values, (each) => each) / values.length : undefined;
  };
  const rate = (value) => `${number(value)} /s`;
  const tile = (title, field, format, current, hint) => {
    const value = queue && current !== undefined ? format(current) : '–';
    return plotTile({ title, field, format, value, hint, samples, now });
  };
  const failures = queue && mean('failuresPerSecond');
  return [
    tile('Backlog', 'backlog', number, queue?.backlog, 'requests waiting or running'),
    tile('Oldest request', 'oldestMs', duration, leader && oldestOf(clusters), 'since it became due'),
    tile(
      'Throughput',
      'runsPerSecond',
      rate,
      mean('runsPerSecond'),
      failures ? `reconciles, ${rate(failures)} failing` : 'reconciles, all workers',
    ),
    tile('Latency', 'latencyMs', duration, mean('latencyMs'), 'mean, from event to status'),
  ];
}

function workersCard({ queue, dryRun, redisRefusal }) {
  if (!queue || redisRefusal)
    return card(
      'Workers',
      '',
      emptyState('Not known', dryRun ? 'A dry run uses none.' : 'They report through Redis.'),
    );
  const { workers } = queue;
  const cells = ({ name, running, concurrency, runsPerSecond, total }) => [
    mono(name),
    `${running} / ${concurrency}`,
    `${number(runsPerSecond)} /s`,
    number(total),
  ];
  return card(
    'Workers',
    `${workers.length} running`,
    workers.length > 0
      ? table(['Worker', '#Busy', '#Rate', '#Total'], workers, ({ name }) => name, cells)
      : emptyState('No workers', 'Requests wait until one starts.'),
  );
}

function watchersCard({ queue, leader, identity, dryRun }) {
  const names = [...new Set([leader, identity, ...(queue?.watchers ?? [])].filter(Boolean))];
  const cells = (name) => [
    [mono(name), name === identity && h('span', { class: 'muted' }, ' · this one')],
    dryRun
      ? badge('plain', 'Dry run')
      : name === leader
        ? badge('good', 'Leader')
        : badge('plain', 'Standby'),
  ];
  return card('Watchers', '', table(['Watcher', 'Role'], names, String, cells));
}
