import { h } from '../dom.js';
import { number, plural, sentence } from '../format.js';
import { badge, breakable, card, subline } from '../parts/blocks.js';

const MAX_DIFFERENCES = 200;

/** What `gateway-reconciler check` finds. Nothing for a gateway that has no move ahead and nothing to mend. */
export function differencesCard({ provider, moved, accepted, differences, problem }) {
  if (provider === 'existing' || (moved && !problem && differences.length === 0)) return undefined;
  const title = moved ? 'What Traefik does not honour' : 'What a move to Traefik would change';
  const remark = (text) => card(title, '', h('p', { class: 'remark' }, text));
  if (problem) return remark(`Not checked. ${sentence(problem)}`);
  if (differences.length === 0) return remark('Nothing: the check finds no differences.');
  const shown = differences.slice(0, MAX_DIFFERENCES);
  const aside = [
    shown.length < differences.length && `first ${number(shown.length)} of`,
    plural(differences.length, 'difference'),
    accepted && '(accepted in the spec)',
  ];
  return card(title, aside.filter(Boolean).join(' '), h('ul', { class: 'differences' }, shown.map(entry)));
}

function entry({ protects, kind, namespace, name, subject, problem, advice, args = [] }) {
  return h(
    'li',
    {},
    h(
      'div',
      { class: 'row' },
      protects && badge('bad', 'Protection'),
      h('strong', {}, breakable(`${kind} ${namespace ? `${namespace}/` : ''}${name}`)),
      h('span', { class: 'mono' }, subject),
    ),
    h('p', {}, problem),
    subline(advice),
    args.map((arg) => h('div', { class: 'mono' }, arg)),
  );
}
