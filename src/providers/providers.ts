import type { Observation } from '../gateway/observation.js';
import { plan, type Write } from '../gateway/plan.js';

/** The writes that are due for one gateway, by the rules of its provider. */
export function dueWrites(observation: Observation, now: Date): Write[] {
  return plan(observation, now);
}
