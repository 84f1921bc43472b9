import { call } from './api.js';
import { h, patch } from './dom.js';
import { sentence } from './format.js';
import { banner } from './parts/blocks.js';
import { changePlace, restorePlace } from './places.js';
import { setUpTheme } from './theme.js';
import { toast } from './toast.js';
import { deadEnd, unknownView } from './views/dead-end.js';
import { gatewayView } from './views/gateway.js';
import { gatewaysView } from './views/gateways.js';
import { overviewView } from './views/overview.js';
import { queuesView } from './views/queues.js';

const REFRESH_MS = 2000;
/** A button rests this long after a click, so that a double click acts once. */
const REST_MS = 1000;

const main = document.querySelector('main');
const busy = new Set();
let route, view, data, refreshTimer;
let latestRefresh = 0;

/** What a view may do to the page. */
const page = {
  refresh,
  /** The attributes of a button that posts to `path`. `key` names the button, whose path may change. */
  action: ({ path, done, failed, key = path }) => ({
    type: 'button',
    'aria-disabled': busy.has(key) && 'true',
    async onclick({ currentTarget }) {
      if (busy.has(key)) return;
      busy.add(key);
      currentTarget.ariaDisabled = 'true';
      const answered = call(path, 'POST').then(
        () => toast('good', done),
        (error) => toast('bad', failed, sentence(error.message)),
      );
      await Promise.all([answered, new Promise((resolve) => setTimeout(resolve, REST_MS))]);
      busy.delete(key);
      await refresh();
    },
  }),
};

function routeAt(hash) {
  const [, section, rest, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(hash);
  return { section, rest, params: new URLSearchParams(query) };
}

function viewAt({ section, rest, params }) {
  if (section === '') return overviewView(page);
  if (section === 'queues') return queuesView(rest, params);
  if (section !== 'gateways') return unknownView();
  // A gateway's name needs no escaping, so there is none to undo.
  return rest
    ? gatewayView({ name: rest, cluster: params.get('cluster') }, page)
    : gatewaysView(params, page);
}

async function navigate() {
  const place = changePlace();
  route = routeAt(location.hash);
  const opened = (view = viewAt(route));
  data = undefined;
  document.title = `${view.title} · Gateway Reconciler`;
  for (const link of document.querySelectorAll('nav [data-section]'))
    link.ariaCurrent = link.dataset.section === view.section ? 'page' : null;
  main.replaceChildren(h('p', { class: 'loading' }, 'Loading…'));
  scrollTo(0, 0);
  await refresh();
  if (place && view === opened) restorePlace(place);
}

async function refresh() {
  clearTimeout(refreshTimer);
  const turn = ++latestRefresh;
  const { loaded, error } = await view.load().then(
    (loaded) => ({ loaded }),
    (error) => ({ error }),
  );
  if (turn !== latestRefresh) return;
  // With no answer the last one stays, marked as old. A refusal replaces it.
  if (!error || error.status) data = loaded;
  // A tab that nobody looks at costs the watcher nothing.
  if (!document.hidden) refreshTimer = setTimeout(refresh, REFRESH_MS);
  show(error);
}

function show(error) {
  const link = document.querySelector('#link');
  const old = error?.status >= 500 || (data && view.isOld?.(data));
  const [tone, label] =
    error && !error.status ? ['bad', 'Offline'] : old ? ['warn', 'Old data'] : ['good', 'Live'];
  link.textContent = label;
  link.className = `link ${tone}`;
  const notice =
    data && error && banner('bad', 'This page is out of date', `${sentence(error.message)} Retrying.`);
  const content = data ? view.render(data) : deadEnd(error, route);
  patch(main, [h('div', { class: 'stack' }, notice), h('div', { class: 'stack' }, content)]);
}

addEventListener('hashchange', () => {
  navigate();
  main.focus({ preventScroll: true });
});
document.addEventListener('visibilitychange', () => document.hidden || refresh());
addEventListener('keydown', async (event) => {
  if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target.matches('input, select')) return;
  event.preventDefault();
  if (!document.querySelector('#search')) {
    history.pushState(null, '', '#/gateways');
    await navigate();
  }
  document.querySelector('#search')?.focus();
});
setUpTheme(document.querySelector('#theme'));
navigate();
