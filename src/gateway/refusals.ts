import { findCondition, type Verdict } from '../kube/conditions.js';
import { isClassWrite } from './lifecycle.js';
import type { Observation } from './observation.js';
import { asClause, failing } from './verdict.js';

const MAX_ANSWERS = 3;
const OPENING = 'A request was refused: ';

/** The `Applied` condition while the API server refuses a request that the spec needs. */
export function refusalOf({ gateway, refusals = [] }: Observation): Verdict | undefined {
  const answers = refusals.filter(({ id }) => !isClassWrite(id)).map(({ message }) => asClause(message, 600));
  if (answers.length === 0) return undefined;
  const message = `${OPENING}${answers.sort().slice(0, MAX_ANSWERS).join('; ')}.`;
  // A webhook may word each answer differently. Storing each would cost a status write, whose event would start the
  // next try at once. So the stored message is kept while the spec and the refused requests stay the same.
  const stored = findCondition(gateway.status?.conditions, 'Applied');
  const isCurrent = stored?.reason === 'Refused' && stored.observedGeneration === gateway.metadata.generation;
  const earlier = (isCurrent && stored.message) || '';
  return failing('Refused', requestsIn(earlier) === requestsIn(message) ? earlier : message);
}

/** Each answer starts with what we asked for, such as `cannot patch services in kubegems-gateway`. */
function requestsIn(message: string): string {
  const answers = message.slice(OPENING.length).split('; ');
  return answers.map((answer) => answer.split(': ')[0]).join();
}
