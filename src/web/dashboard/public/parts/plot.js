import { h, svg } from '../dom.js';
import { duration } from '../format.js';

const WIDTH = 300;
const HEIGHT = 64;
const MIN_SPAN_MS = 30_000;
const MAX_SPAN_MS = 300_000;
/** Samples further apart than this are not joined: nothing is known of the time between. */
export const GAP_MS = 7000;

/** A figure with its recent past. `field` picks the figure from each sample, and `format` words it. */
export function plotTile({ title, value, hint, samples, field, format, now }) {
  const spanMs = Math.min(MAX_SPAN_MS, Math.max(MIN_SPAN_MS, now - (samples[0]?.at ?? now)));
  // The right edge is now, so a time with no samples shows as a gap that grows.
  const silentMs = now - (samples.at(-1)?.at ?? now);
  const end = silentMs > GAP_MS ? now : now - silentMs;
  const known = samples.filter((sample) => sample[field] !== undefined && end - sample.at <= spanMs);
  const peak = Math.max(0, ...known.map((sample) => sample[field]));
  const point = (sample) => [
    (WIDTH * (1 - (end - sample.at) / spanMs)).toFixed(1),
    (HEIGHT - 2 - (HEIGHT - 10) * (sample[field] / (peak || 1))).toFixed(1),
  ];
  const span = spanMs < 90_000 ? `${Math.round(spanMs / 1000)} s` : `${Math.round(spanMs / 60_000)} min`;
  const frame = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' };
  return h(
    'section',
    { class: 'card tile', 'aria-label': title },
    h('h2', {}, title),
    h('div', { class: 'value' }, value),
    h('div', { class: 'subline' }, hint),
    svg(
      'svg',
      { class: 'plot', ...frame },
      silentMs > GAP_MS && gap(Math.min(1, silentMs / spanMs)),
      unbrokenRuns(known).map((run) => curve(run.map(point))),
    ),
    h(
      'footer',
      {},
      h('span', {}, silentMs > GAP_MS ? `no data for ${duration(silentMs)}` : `last ${span}`),
      h('span', {}, known.length > 0 && `peak ${format(peak)}`),
    ),
  );
}

function gap(share) {
  return svg('rect', { class: 'gap', x: WIDTH * (1 - share), width: WIDTH * share, height: HEIGHT });
}

function unbrokenRuns(samples) {
  const runs = [];
  samples.forEach((sample, at) => {
    if (at === 0 || sample.at - samples[at - 1].at > GAP_MS) runs.push([]);
    runs.at(-1).push(sample);
  });
  return runs;
}

function curve(points) {
  // The first point comes twice, so that a lone sample shows as a dot.
  const line = `M${points[0]}L${points.join('L')}`;
  return [
    svg('path', { class: 'area', d: `${line}V${HEIGHT}H${points[0][0]}Z` }),
    svg('path', { class: 'line', d: line }),
  ];
}
