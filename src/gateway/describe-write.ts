import { findCondition } from '../kube/conditions.js';
import type { GatewayStatus } from './objects/types.js';
import { summarizePorts } from './ports.js';
import type { Write } from './writes.js';

/** A write in a few words, for logs and history. */
export function describeWrite(write: Write): string {
  if (write.type !== 'status') return write.description;
  const fields = write.changed.filter((field) => field !== 'portSummary' || !write.changed.includes('ports'));
  return `write status: ${fields.map((field) => describeField(field, write.status)).join(', ')}`;
}

function describeField(field: keyof GatewayStatus, status: GatewayStatus): string {
  switch (field) {
    case 'ports':
      return `ports [${summarizePorts(status.ports ?? [])}]`;
    case 'addresses':
      return `addresses [${status.addresses?.map(({ value }) => value).join(' ')}]`;
    case 'conditions':
      return `conditions (${findCondition(status.conditions, 'Ready')?.reason})`;
    default:
      return `${field} ${status[field]}`;
  }
}
