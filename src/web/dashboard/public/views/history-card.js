import { h } from '../dom.js';
import { ago, duration, sentence } from '../format.js';
import { badge, card, emptyState, subline, table } from '../parts/blocks.js';

const OUTCOME_TONES = { written: 'good', failed: 'bad', held: 'warn' };

export function historyCard(title, { pending, history, queueName, queueProblem, now }) {
  if (!history) return card(title, '', emptyState('No history', sentence(queueProblem)));
  // A job can end between the two reads, and is then in both.
  const jobs =
    pending && history.every(({ jobId }) => jobId !== pending.jobId) ? [pending, ...history] : history;
  if (jobs.length === 0)
    return card(title, '', emptyState('None lately', "None of this cluster's last 1,000 jobs was for it."));
  const cells = ({
    jobId,
    state,
    finishedAt,
    cause = '–',
    outcome = state,
    changes = [],
    error,
    durationMs,
  }) => [
    h(
      'a',
      { href: `#/queues/queue/${[queueName, jobId].map(encodeURIComponent).join('/')}` },
      `Job ${jobId}`,
    ),
    state ? 'now' : h('time', { title: new Date(finishedAt).toLocaleString() }, ago(finishedAt, now)),
    cause,
    badge(OUTCOME_TONES[outcome] ?? 'plain', outcome),
    state ? '–' : duration(durationMs),
    [changes.map((change) => subline(change)), subline(error, 'bad')],
  ];
  return card(
    title,
    '',
    table(['Job', 'When', 'Cause', 'Result', '#Took', 'Change'], jobs, ({ jobId }) => jobId, cells),
  );
}
