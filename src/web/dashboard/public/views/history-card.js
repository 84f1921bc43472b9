import { h } from '../dom.js';
import { ago, duration, sentence } from '../format.js';
import { badge, card, emptyState, subline, table } from '../parts/blocks.js';

const OUTCOME_TONES = { written: 'good', failed: 'bad', held: 'warn' };

export function historyCard(title, { history, queueName, queueProblem, now }) {
  if (!history) return card(title, '', emptyState('No history', sentence(queueProblem)));
  if (history.length === 0)
    return card(title, '', emptyState('None lately', "None of this cluster's last 1,000 jobs was for it."));
  const cells = ({ jobId, finishedAt, cause = '–', outcome, changes = [], error, durationMs }) => [
    h(
      'a',
      { href: `#/queues/queue/${[queueName, jobId].map(encodeURIComponent).join('/')}` },
      `Job ${jobId}`,
    ),
    h('time', { title: new Date(finishedAt).toLocaleString() }, ago(finishedAt, now)),
    cause,
    badge(OUTCOME_TONES[outcome] ?? 'plain', outcome),
    duration(durationMs),
    [changes.map((change) => subline(change)), subline(error, 'bad')],
  ];
  return card(
    title,
    '',
    table(['Job', 'When', 'Cause', 'Result', '#Took', 'Change'], history, ({ jobId }) => jobId, cells),
  );
}
