import type { Verdict } from '../kube/conditions.js';
import { printable, truncate } from '../runtime/text.js';

/** The verdict of a condition that is `False`. */
export function failing(reason: string, message: string): Verdict {
  return { holds: false, reason, message };
}

/** Makes another program's text fit into one clause of a message: one line, with no full stop or semicolon. */
export function asClause(text: string, maxLength = 300): string {
  const line = truncate(printable(text).trim(), maxLength);
  return line.replace(/[.;]+$/, '').replace(/[.;] /g, ', ');
}

export function asSentence(clause: string): string {
  return `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;
}
