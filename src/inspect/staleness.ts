import equal from 'fast-deep-equal';
import { addressesOf } from '../gateway/addresses.js';
import type { Service, ServicePort, TenantGateway } from '../gateway/objects/types.js';
import { samePorts, summarizePorts } from '../gateway/ports.js';
import type { Verdict } from '../kube/conditions.js';

/** What a gateway's objects say now, where its stored status says something else. */
export interface Staleness {
  ready: boolean;
  reason: string;
  ports: ServicePort[];
  /** Each difference, in a sentence. */
  message: string;
}

export function stalenessOf(
  { status }: TenantGateway,
  service: Service | undefined,
  live: Verdict,
  readinessDiffers: boolean,
): Staleness | undefined {
  const ports = service?.spec.ports ?? [];
  const addresses = addressesOf(service);
  const differences = [
    readinessDiffers && `The status is behind its objects, which now say ${live.reason}: ${live.message}`,
    service &&
      status?.ports &&
      !samePorts(status.ports, ports) &&
      difference('ports', status.ports, ports, summarizePorts),
    service &&
      status?.addresses &&
      !equal(status.addresses, addresses) &&
      difference('addresses', status.addresses, addresses, (all) => all.map(({ value }) => value).join(',')),
  ].filter((sentence) => typeof sentence === 'string');
  if (differences.length === 0) return undefined;
  return { ready: live.holds, reason: live.reason, ports, message: differences.join(' ') };
}

/** Nothing if both read alike, as when only a target port has changed. */
function difference<T>(field: string, stored: T, live: T, show: (value: T) => string): string | undefined {
  const [before, now] = [stored, live].map((value) => show(value) || 'none');
  return before === now
    ? undefined
    : `The status has the ${field} ${before}, but the Service now has ${now}.`;
}
