import { h } from '../dom.js';
import { number, sentence } from '../format.js';
import { badge, card, subline, table } from '../parts/blocks.js';
import { PAUSE_NOTE } from './news.js';

export function clustersCard({ clusters, actions, dryRun }, page) {
  const headings = [
    'Cluster',
    'Connection',
    'Mode',
    '#Ready',
    '#Waiting',
    '#Held',
    '#Failing',
    'Rate limit',
    'Queue',
  ];
  const count = (value) => (value === undefined ? '–' : number(value));
  const cells = (cluster) => {
    const { name, mode = '–', gateways, queue, problem } = cluster;
    return [
      [
        h('a', { class: 'strong name', href: `#/gateways?${new URLSearchParams({ cluster: name })}` }, name),
        subline(problem && sentence(problem), 'bad'),
      ],
      connectionBadge(cluster),
      mode,
      gateways ? `${number(gateways.ready)} / ${number(gateways.total)}` : '–',
      count(queue?.waiting),
      count(queue?.held),
      count(queue?.failing),
      queue?.rateLimit ? rateLimit(queue) : '–',
      queue ? h('div', { class: 'row' }, queueBadge(queue), actions && pauseButton(cluster, page)) : '–',
    ];
  };
  const note = actions ? PAUSE_NOTE : 'Pause and resume need --dashboard-actions.';
  return card(
    'Clusters',
    !dryRun && note,
    table(headings, clusters, ({ name }) => name, cells),
  );
}

function connectionBadge({ mode, reachable, problem }) {
  if (!mode) return badge('bad', 'Broken Secret');
  if (!reachable) return badge('bad', 'Unreachable');
  return problem ? badge('warn', 'Not synced') : badge('good', 'Reachable');
}

function rateLimit({ rateLimit: limit, limited }) {
  const state = limited ? badge('warn', 'Biting') : h('span', { class: 'muted' }, 'not reached');
  return h('div', { class: 'row' }, `${number(limit)} /s`, state);
}

function queueBadge({ paused }) {
  return paused ? badge('warn', 'Paused') : badge('plain', 'Running');
}

function pauseButton({ name, queue }, page) {
  const [verb, label, done] = queue.paused
    ? ['resume', 'Resume', `Resumed ${name}.`]
    : ['pause', 'Pause', `Paused ${name}. ${PAUSE_NOTE}`];
  const path = `clusters/${encodeURIComponent(name)}/${verb}`;
  const action = page.action({ path, done, failed: `Could not ${verb} ${name}`, key: `pause ${name}` });
  return h('button', { class: 'small', 'aria-label': `${label} ${name}`, ...action }, label);
}
