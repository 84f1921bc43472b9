import { h } from '../dom.js';
import { port } from '../format.js';
import { toast } from '../toast.js';
import { mono, subline } from './blocks.js';

export function portList(ports, limit = Infinity) {
  const sorted = ports.toSorted((a, b) => a.port - b.port);
  return lines(sorted, limit, (each) => h('div', { class: 'mono port' }, port(each)));
}

export function urlList(urls, limit = Infinity) {
  return lines(urls, limit, (url) => {
    const button = { type: 'button', class: 'tiny', 'aria-label': `Copy ${url}`, onclick: copy };
    return h('div', { class: 'url', 'data-key': url }, mono(url), h('button', button, 'Copy'));
  });
}

function lines(items, limit, line) {
  if (items.length === 0) return mono();
  return [
    items.slice(0, limit).map(line),
    subline(items.length > limit && `and ${items.length - limit} more`),
  ];
}

/** Through the selection, since `navigator.clipboard` is absent from a page that is served over plain HTTP. */
function copy({ currentTarget }) {
  const url = currentTarget.previousSibling;
  getSelection().selectAllChildren(url);
  if (document.execCommand('copy')) toast('good', `Copied ${url.textContent}`);
  else toast('bad', 'The browser refused to copy', 'The URL is selected: copy it with the keyboard.');
}
