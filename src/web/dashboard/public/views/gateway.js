import { call, gatewayPath } from '../api.js';
import { h } from '../dom.js';
import { ago, number, retry, sentence } from '../format.js';
import { banner, breakable, card, emptyState, mono, statusBadges, subline } from '../parts/blocks.js';
import { portList, urlList } from '../parts/endpoints.js';
import { topologyOutline } from '../parts/topology-outline.js';
import { topologyPicture } from '../parts/topology-picture.js';
import { backToList } from '../places.js';
import { differencesCard } from './differences-card.js';
import { historyCard } from './history-card.js';
import { causeOf, PAUSE_NOTE } from './news.js';

const MAX_INGRESSES = 200;
const URL_HINTS = {
  external: "The Service's external address.",
  node: "The node port, on a node that runs one of the gateway's pods.",
  cluster: "The Service's DNS name, which works only inside the cluster.",
};

export function gatewayView(target, page) {
  return {
    title: target.name,
    section: 'gateways',
    load: () => Promise.all(['', '/activity', '/check'].map((part) => call(gatewayPath(target, part)))),
    isOld: ([, { clusterProblem }]) => clusterProblem,
    render: ([gateway, activity, check]) => [
      heading(gateway, activity, page),
      h('div', { class: 'stack tight' }, banners(gateway, activity)),
      facts(gateway, activity.now),
      card('Topology', '', topologyPicture(gateway), topologyOutline(gateway)),
      differencesCard(check),
      ingressesCard(gateway),
      historyCard('Recent reconciles', activity),
    ],
  };
}

function heading(gateway, { actions, clusterProblem }, page) {
  const reconcile = page.action({
    path: gatewayPath(gateway, '/reconcile'),
    done: `Queued a reconcile of ${gateway.name}.`,
    failed: `${gateway.name} was not queued`,
  });
  const back = h('a', { class: 'crumb', ...backToList() }, 'Gateways');
  return h(
    'div',
    { class: 'heading' },
    h('div', { class: 'row' }, back, h('h1', {}, gateway.name), statusBadges(gateway, clusterProblem)),
    actions && h('button', { class: 'primary', ...reconcile }, 'Reconcile now'),
  );
}

/** What is true now comes first, and then what explains it. */
function banners({ ready, reason, message, stale, paused, tenant, conditions, classNote, notes }, activity) {
  const { failure, now, queuePaused, clusterProblem, redisRefusal } = activity;
  const unmet = conditions.filter(
    (each) => each.status === 'False' && each.type !== 'Ready' && each.message !== message,
  );
  const said = [
    stale?.message,
    classNote,
    paused && 'is paused by',
    ...unmet.map((each) => each.message),
  ].filter(Boolean);
  return [
    clusterProblem && banner('warn', 'This is old data', sentence(clusterProblem)),
    stale &&
      (stale.ready
        ? banner('warn', 'The status is stale', stale.message)
        : banner('bad', `${stale.reason}, and the status is stale`, stale.message)),
    !(stale && ready) &&
      stale?.ready !== true &&
      banner(ready ? (clusterProblem ? 'plain' : 'good') : 'bad', reason, message),
    failure && banner('bad', `Reconciling fails: ${retry(failure, now)}`, failure.error),
    redisRefusal && banner('bad', 'Redis refuses writes', causeOf(redisRefusal)),
    paused &&
      banner(
        'warn',
        `The tenant ${tenant} is paused`,
        'Its TenantPolicy holds all writes until it is resumed.',
      ),
    queuePaused && banner('warn', "This cluster's queue is paused", PAUSE_NOTE),
    classNote && banner('warn', 'The IngressClass is missing', classNote),
    unmet.map((each) => banner('warn', `${each.type} is False: ${each.reason}`, each.message)),
    notes
      .filter((note) => !said.some((words) => note.includes(words)))
      .map((note) => banner('plain', 'Note', note)),
  ];
}

function facts(gateway, now) {
  const {
    tenant,
    cluster,
    provider,
    type,
    availableReplicas,
    replicas,
    urls,
    urlScope,
    ports,
    stale,
    createdAt,
  } = gateway;
  const terms = (entries) =>
    h(
      'dl',
      { class: 'facts' },
      Object.entries(entries).map(([term, value]) => h('div', {}, h('dt', {}, term), h('dd', {}, value))),
    );
  return h(
    'section',
    { class: 'card', 'aria-label': 'Facts' },
    terms({
      URLs: [urlList(urls), subline(URL_HINTS[urlScope])],
      Ports: portList(stale?.ports ?? ports),
    }),
    terms({
      Tenant: h('a', { href: `#/gateways?${new URLSearchParams({ tenant })}` }, tenant),
      Cluster: cluster,
      Provider: provider,
      Type: type,
      Replicas: `${availableReplicas} / ${replicas}`,
      Created: ago(Date.parse(createdAt), now),
    }),
  );
}

function ingressesCard({ nodes, ingressClass }) {
  const all = nodes.filter(({ kind }) => kind === 'Ingress');
  if (all.length === 0)
    return card(
      'Ingresses',
      '',
      emptyState('None found', `No Ingress is known to use the class ${ingressClass}.`),
    );
  const entries = all.slice(0, MAX_INGRESSES).map(({ namespace, name, detail }) =>
    h(
      'li',
      {},
      h('strong', {}, breakable(`${namespace}/${name}`)),
      detail.split(', ').map((host) => h('div', {}, mono(host))),
    ),
  );
  const aside =
    entries.length < all.length
      ? `first ${entries.length} of ${number(all.length)}`
      : `class ${ingressClass}`;
  return card('Ingresses', aside, h('ul', { class: 'ingresses' }, entries));
}
