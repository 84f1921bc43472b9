import { call, gatewayPath } from '../api.js';
import { h } from '../dom.js';
import { sentence } from '../format.js';
import { banner, emptyState } from '../parts/blocks.js';
import { suggestionLinks } from './dead-end.js';
import { historyCard } from './history-card.js';
import { whyNoQueue } from './news.js';

/** bull-board in a frame, at `path`. With `gateway` in the address, that gateway's jobs stand in its place. */
export function queuesView(path, params) {
  const target = { name: params.get('gateway'), cluster: params.get('cluster') };
  const loadJobs = () => call(gatewayPath(target, '/activity')).catch((error) => ({ error }));
  return {
    title: 'Queues',
    section: 'queues',
    load: () => Promise.all([call('overview'), target.name && loadJobs()]),
    render: ([overview, jobs]) => [
      h('div', { class: 'heading' }, h('h1', {}, 'Queues'), !overview.dryRun && finder(target)),
      absence(overview) ?? (jobs ? foundJobs(target, jobs) : board(path, params)),
    ],
  };
}

function finder({ name }) {
  const onkeydown = ({ key, target }) => {
    const gateway = target.value.trim();
    if (key === 'Enter') location.hash = `#/queues?${new URLSearchParams(gateway ? { gateway } : {})}`;
  };
  const label = "Find a gateway's jobs";
  const input = {
    type: 'search',
    class: 'finder',
    maxlength: 253,
    'aria-label': label,
    value: name,
    onkeydown,
  };
  return h('input', { ...input, placeholder: `${label}: its name, then Enter` });
}

function absence({ dryRun, queue, problems }) {
  if (dryRun) return banner('plain', 'A dry run has no queue', 'The writes that are due go to the log.');
  if (queue) return undefined;
  return banner('bad', whyNoQueue(problems), [
    ...problems.map(sentence),
    'The queues show again when that ends.',
  ]);
}

function board(path, params) {
  const src = `queues${path && `/${path}`}${params.size > 0 ? `?${params}` : ''}`;
  return h('iframe', { class: 'card board', title: 'Jobs in the queues', src });
}

function foundJobs(target, { error, ...activity }) {
  const back = h('p', {}, h('a', { href: '#/queues' }, 'Show all jobs'));
  if (!error) return [historyCard(`Jobs of ${target.name}`, activity), back];
  const addressOf = ({ field, value }) =>
    `#/queues?${new URLSearchParams(field === 'name' ? { gateway: value } : { gateway: target.name, cluster: value })}`;
  const links = suggestionLinks(error.suggestions ?? [], addressOf);
  const text = sentence(error.message.replace(/; did you mean.*/, ''));
  return h('section', { class: 'card' }, emptyState('No jobs to show', text, [links, back]));
}
