import { h } from './dom.js';
import { banner } from './parts/blocks.js';

const SHOWN_MS = { good: 5000, bad: 15_000 };

let timer;

/** Says how an action ended. `tone` is good or bad. */
export function toast(tone, title, text) {
  const holder = document.querySelector('#toast');
  holder.replaceChildren(h('div', { role: tone === 'bad' && 'alert' }, banner(tone, title, text)));
  clearTimeout(timer);
  timer = setTimeout(() => holder.replaceChildren(), SHOWN_MS[tone]);
}
