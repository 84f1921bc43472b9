import type { KubeObject } from '../../../kube/objects.js';

/** One thing that Traefik does otherwise than ingress-nginx. It never quotes a value that may be secret. */
export interface Finding {
  /** Whether it concerns a protection, such as authentication, a deny list or a firewall. */
  protects: boolean;
  /** The annotation, setting, path or port. */
  subject: string;
  problem: string;
  advice: string;
  /** The arguments that settle it, once they are all in `spec.traefik.args`. */
  args?: string[];
}

/** A finding, and the object to change. */
export interface Difference extends Finding {
  kind: string;
  namespace?: string;
  name: string;
}

export function about(kind: string, { metadata }: KubeObject, findings: Finding[]): Difference[] {
  const { namespace, name } = metadata;
  return findings.map((finding) => ({ kind, namespace, name, ...finding }));
}

/** Protections first. The order does not depend on that of the cache, so a message made from it is stable. */
export function byUrgency(a: Difference, b: Difference): number {
  const key = ({ protects, kind, namespace = '', name, subject, problem }: Difference): string =>
    [protects ? 0 : 1, kind, namespace, name, subject, problem].join('\0');
  const [first, second] = [key(a), key(b)];
  return first < second ? -1 : Number(first > second);
}
