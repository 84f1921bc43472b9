import { findCondition } from '../kube/conditions.js';
import type { GatewayStatus } from './objects/types.js';
import type { Write } from './plan.js';
import { MANAGED_ANNOTATION } from '../providers/managed-fields.js';
import { summarizePorts } from './ports.js';

/** A write in a few words, for logs and history. Spec values are left out: they may hold secrets. */
export function describeWrite(write: Write): string {
  switch (write.type) {
    case 'status': {
      const fields = write.changed.filter(
        (field) => field !== 'portSummary' || !write.changed.includes('ports'),
      );
      return `write status: ${fields.map((field) => describeField(field, write.status)).join(', ')}`;
    }
    case 'add-finalizer':
      return 'add the finalizer';
    case 'remove-finalizer':
      return 'remove the finalizer';
    case 'create-controller':
      return 'create the NginxIngressController';
    case 'update-controller':
      return `update the NginxIngressController: ${pathsOf(write.patch).join(', ')}`;
    case 'delete-controller':
      return 'delete the NginxIngressController';
    case 'delete-class':
      return `delete the IngressClass ${write.target.metadata.name}`;
  }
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

/** `spec.replicas` and the like. Our own bookkeeping is named, since it is all that an adoption changes. */
function pathsOf(patch: Record<string, unknown>): string[] {
  return Object.entries(patch as Record<string, Record<string, object>>).flatMap(([top, fields]) =>
    Object.entries(fields).map(([field, value]) =>
      field === 'annotations' && Object.keys(value).join() === MANAGED_ANNOTATION
        ? MANAGED_ANNOTATION
        : `${top}.${field}`,
    ),
  );
}
