import { h } from '../dom.js';
import { ago, sentence } from '../format.js';
import { emptyState } from '../parts/blocks.js';
import { backToList } from '../places.js';

const TITLES = { 400: 'That filter does not work', 404: 'Not found', 409: 'Which cluster?' };

export function unknownView() {
  const error = Object.assign(new Error('the dashboard has no such page'), { status: 404 });
  return { title: 'Not found', load: () => Promise.reject(error) };
}

/** What a page shows in place of its content when the watcher refuses it: the reason, and ways onward. */
export function deadEnd({ status, message, suggestions = [], deletedAt }, { rest, params }) {
  const [title, text] = deletedAt
    ? [`${rest} was deleted`, `The watcher saw it go ${ago(deletedAt, Date.now())}.`]
    : [
        TITLES[status] ?? 'Nothing to show yet',
        sentence(message.replace(/; (did you mean|"gateway-reconciler status").*/, '')),
      ];
  // The list as the reader left it may be the very page that was refused.
  const list = h('a', rest ? backToList() : { href: '#/gateways' }, 'Go to the list of gateways');
  const links = suggestionLinks(suggestions, (suggestion) => correctedAddress(suggestion, rest, params));
  const ways = h('p', { class: 'ways' }, list, h('a', { href: '#/' }, 'Go to the overview'));
  return h('section', { class: 'card' }, emptyState(title, text, [links, ways]));
}

export function suggestionLinks(suggestions, addressOf) {
  const links = suggestions.map((each, at) => [
    at > 0 && ', ',
    h('a', { href: addressOf(each) }, each.value),
  ]);
  return links.length > 0 && h('p', {}, 'Did you mean ', links, '?');
}

/** The address of the list, or of the gateway `name`, with one part replaced. */
export function correctedAddress({ field, value }, name, params) {
  const query = new URLSearchParams(params);
  // A near name may be in another cluster.
  if (field === 'name') query.delete('cluster');
  else query.set(field, value);
  const target = field === 'name' ? value : name;
  return `#/gateways${target && `/${target}`}?${query}`;
}
