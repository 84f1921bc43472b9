import type { Verdict } from '../kube/conditions.js';

/** The verdict of a condition that is `False`. */
export function failing(reason: string, message: string): Verdict {
  return { holds: false, reason, message };
}
