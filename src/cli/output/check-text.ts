import type { GatewayCheck } from '../../inspect/gateway-check.js';
import type { Difference } from '../../providers/traefik/differences/differences.js';

export function checkText(checks: GatewayCheck[], withCluster: boolean): string[] {
  if (checks.length === 0) return ['No gateways.'];
  return checks.flatMap((check, index) => [
    ...(checks[index - 1]?.differences.length ? [''] : []),
    `${check.name}${withCluster ? ` in cluster ${check.cluster}` : ''}: ${headline(check)}`,
    ...check.differences.flatMap(differenceText),
  ]);
}

function headline({ provider, differences, accepted, problem }: GatewayCheck): string {
  if (problem) return `not checked: ${problem}`;
  if (provider === 'existing') return 'nothing to move, as its provider is "existing"';
  if (differences.length === 0) return 'no differences';
  const count = differences.length === 1 ? '1 difference' : `${differences.length} differences`;
  return accepted ? `${count}, accepted by spec.traefik.acceptDifferences` : count;
}

function differenceText(difference: Difference): string[] {
  const { protects, kind, namespace, name, subject, problem, advice, args = [] } = difference;
  return [
    '',
    `  ${protects ? 'PROTECTION: ' : ''}${kind} ${namespace ? `${namespace}/` : ''}${name}, ${subject}`,
    `    ${problem}`,
    `    ${advice}`,
    // As items of a YAML list, ready to paste.
    ...args.map((arg) => `      - ${arg}`),
  ];
}
