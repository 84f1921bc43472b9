import { h } from '../dom.js';

// A tone is one of good, warn, bad and plain.

export function badge(tone, text) {
  return h('span', { class: `badge ${tone}` }, text);
}

/** Green only if the status says ready, the objects agree, and the cluster's changes are being followed. */
export function statusBadges({ ready, stale, paused }, isOld) {
  const serving = stale?.ready ?? ready;
  const readiness = serving ? 'Ready' : 'Not ready';
  return [
    isOld
      ? badge('plain', `Last seen ${readiness.toLowerCase()}`)
      : !(serving && stale) && badge(serving ? 'good' : 'bad', readiness),
    stale && badge('warn', 'Stale status'),
    paused && badge('warn', 'Tenant paused'),
  ];
}

/** `text` is one paragraph, or several. */
export function banner(tone, title, text, action) {
  const paragraphs = [text].flat().map((each) => (each ? h('p', {}, each) : undefined));
  return h('div', { class: `banner ${tone}` }, h('div', {}, h('strong', {}, title), paragraphs), action);
}

export function card(title, aside, ...content) {
  const head = h('header', {}, h('h2', {}, title), aside && h('span', { class: 'muted' }, aside));
  return h('section', { class: 'card', 'aria-label': title, 'data-key': title }, head, content);
}

export function emptyState(title, text, action) {
  return h('div', { class: 'empty' }, h('strong', {}, title), h('p', {}, text), action);
}

/**
 * A heading that starts with `#` is that of a column of numbers. `keyOf` identifies an item from one
 * refresh to the next. On a narrow screen each row becomes a block, with the headings as labels.
 */
export function table(headings, items, keyOf, cellsOf) {
  const labels = headings.map((text) => text.replace('#', ''));
  const align = (at) => ({ class: headings[at].startsWith('#') && 'figure' });
  const head = labels.map((label, at) => h('th', { scope: 'col', ...align(at) }, label));
  const cell = (content, at) => h('td', { ...align(at), 'data-label': labels[at] }, h('div', {}, content));
  const body = items.map((item) => h('tr', { 'data-key': keyOf(item) }, cellsOf(item).map(cell)));
  return h(
    'div',
    { class: 'scroll' },
    h('table', {}, h('thead', {}, h('tr', {}, head)), h('tbody', {}, body)),
  );
}

/** A name or an address that wraps after a dot, slash or hyphen, and only if it does not fit on one line. */
export function breakable(text) {
  return h(
    'span',
    { class: 'breakable' },
    text.split(/(?<=[./])(?!\/)/).map((part) => [part, h('wbr', {})]),
  );
}

export function mono(text) {
  return text ? h('span', { class: 'mono' }, breakable(text)) : h('span', { class: 'muted' }, '–');
}

export function subline(text, tone = '') {
  return text ? h('div', { class: `subline ${tone}` }, text) : undefined;
}
