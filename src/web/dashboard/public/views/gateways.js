import { call, gatewayPath } from '../api.js';
import { h } from '../dom.js';
import { number, plural, retry, sentence } from '../format.js';
import { banner, breakable, emptyState, statusBadges, subline, table } from '../parts/blocks.js';
import { portList, urlList } from '../parts/endpoints.js';
import { replaceAddress } from '../places.js';
import { correctedAddress, suggestionLinks } from './dead-end.js';

const TYPING_MS = 120;
/** The most ports, and the most URLs, in one row. */
const MAX_LINES = 3;
const STATES = [
  ['ready', 'Ready'],
  ['not-ready', 'Not ready'],
  ['stale', 'Stale status'],
  ['paused', 'Tenant paused'],
  ['failing', 'Failing to reconcile'],
];

/** The filters live in the address, so that a view can be bookmarked and sent on. */
export function gatewaysView(params, page) {
  let typing, latest;
  function set(name, value, delayMs = 0) {
    params.delete('page');
    if (value) params.set(name, value);
    else params.delete(name);
    replaceAddress(`#/gateways?${params}`);
    clearTimeout(typing);
    typing = setTimeout(page.refresh, delayMs);
  }
  return {
    title: 'Gateways',
    section: 'gateways',
    // A refused search keeps the page, so that the reader can shorten it where it stands.
    load: () =>
      call(`search?${params}`).then(
        (found) => (latest = found),
        (error) =>
          latest && error.status === 400 ? { ...latest, refusal: error.message } : Promise.reject(error),
      ),
    isOld: ({ rows, oldClusters }) => rows.some(({ cluster }) => oldClusters.includes(cluster)),
    render: (found) => [
      h('h1', {}, 'Gateways', h('span', { class: 'count' }, number(found.total))),
      h(
        'div',
        { class: 'stack' },
        found.problems.map((problem) => banner('warn', problem)),
      ),
      filters(found, params, set),
      h('section', { class: 'card' }, results(found, params)),
    ],
  };
}

function filters({ clusters, tenants }, params, set) {
  const menu = (name, label, all, choices) => {
    const chosen = params.get(name) ?? '';
    const options = new Map([['', all], ...choices.filter(([value]) => value)]);
    if (!options.has(chosen)) options.set(chosen, chosen);
    return h(
      'select',
      { 'aria-label': label, onchange: ({ target }) => set(name, target.value) },
      [...options].map(([value, text]) => h('option', { value, selected: value === chosen }, text)),
    );
  };
  const asChoices = (names) => names.map((name) => [name, name]);
  return h(
    'div',
    { class: 'filters', role: 'search' },
    h('input', {
      id: 'search',
      type: 'search',
      value: params.get('q') ?? '',
      placeholder: 'Search name, tenant, port, host or trouble ( / )',
      'aria-label': 'Search gateways',
      autocomplete: 'off',
      maxlength: 300,
      oninput: ({ target }) => set('q', target.value, TYPING_MS),
    }),
    menu('cluster', 'Cluster', 'All clusters', asChoices(clusters)),
    menu('tenant', 'Tenant', 'All tenants', asChoices(tenants)),
    menu('state', 'Readiness', 'Any state', STATES),
  );
}

function results(found, params) {
  const { total, rows, now, oldClusters, suggestions, refusal } = found;
  if (refusal) return emptyState('That search does not work', sentence(refusal));
  if (total === 0) return emptyState('No gateways yet', 'Create a TenantGateway, and it appears here.');
  if (rows.length === 0)
    return emptyState('No gateway matches', 'Try fewer words, or other filters.', [
      suggestionLinks(suggestions, (each) => correctedAddress(each, '', params)),
      h('a', { href: '#/gateways' }, 'Clear the filters'),
    ]);
  const cells = (row) => [
    h('a', { class: 'strong name', href: `#/${gatewayPath(row)}` }, row.name),
    statusCell(row, oldClusters.includes(row.cluster), now),
    breakable(row.tenant),
    breakable(row.cluster),
    `${row.availableReplicas} / ${row.replicas}`,
    portList(row.stale?.ports ?? row.ports, MAX_LINES),
    urlList(row.urls, MAX_LINES),
  ];
  const headings = ['Name', 'Status', 'Tenant', 'Cluster', '#Replicas', 'Ports', 'URLs'];
  return [table(headings, rows, gatewayPath, cells), pager(found, params)];
}

function statusCell(row, isOld, now) {
  const { ready, reason, message, stale, classNote, failure } = row;
  return [
    h(
      'div',
      { class: 'row' },
      statusBadges(row, isOld),
      !(stale?.ready ?? ready) && (stale?.reason ?? reason),
    ),
    subline(stale?.message ?? (!ready && message)),
    subline(classNote, 'warn'),
    failure && [subline(`Failing: ${retry(failure, now)}`, 'bad strong'), subline(failure.error, 'bad')],
  ];
}

/** Each page has an address of its own, so it opens at its top and Back returns to the one before. */
function pager({ matching, page, pageSize }, params) {
  if (matching <= pageSize) return h('footer', {}, plural(matching, 'gateway'));
  const last = Math.min(matching, page * pageSize);
  const step = (label, value, disabled) => {
    const onclick = () => (location.hash = correctedAddress({ field: 'page', value }, '', params));
    return h('button', { type: 'button', class: 'small', disabled, onclick }, label);
  };
  return h(
    'footer',
    {},
    `${number((page - 1) * pageSize + 1)}–${number(last)} of ${number(matching)}`,
    h(
      'div',
      { class: 'row' },
      step('Previous', page - 1, page === 1),
      step('Next', page + 1, last === matching),
    ),
  );
}
