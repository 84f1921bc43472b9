import type { LabelSelector, TenantGateway } from '../../gateway/objects/types.js';
import { mistakeIn, quote } from '../../gateway/spec-mistakes.js';

const LABEL_KEY = /^([a-z\d]([-a-z\d.]{0,251}[a-z\d])?\/)?[A-Za-z\d]([-\w.]{0,61}[A-Za-z\d])?$/;
const LABEL_VALUE = /^([A-Za-z\d]([-\w.]{0,61}[A-Za-z\d])?)?$/;
const MAX_ARGS = 200;
const MAX_ARGS_LENGTH = 65_536;

/** What is wrong with the fields that this provider uses. */
export function specMistake(gateway: TenantGateway): string | undefined {
  const { image, args, namespaceSelector, externalTrafficPolicy } = gateway.spec.traefik ?? {};
  const policyIsKnown = !externalTrafficPolicy || ['Cluster', 'Local'].includes(externalTrafficPolicy);
  return (
    mistakeIn(gateway) ??
    (/\s/.test(image?.trim() ?? '')
      ? `spec.traefik.image ${quote(image ?? '')} has a space in it.`
      : undefined) ??
    (policyIsKnown
      ? undefined
      : `spec.traefik.externalTrafficPolicy ${quote(externalTrafficPolicy)} is unknown. Use Cluster or Local.`) ??
    argsMistake(args ?? []) ??
    (namespaceSelector ? selectorMistake(namespaceSelector) : undefined)
  );
}

/** No argument is quoted, since one may hold a password. */
function argsMistake(args: string[]): string | undefined {
  if (args.length > MAX_ARGS || args.join('').length > MAX_ARGS_LENGTH)
    return `spec.traefik.args is too long. Give at most ${MAX_ARGS} arguments, of ${MAX_ARGS_LENGTH / 1024} KiB in all.`;
  // Traefik stops reading at a word that is no flag, and ignores the rest in silence.
  const stray = args.findIndex((arg) => !/^--[a-z]/i.test(arg));
  return stray < 0 ? undefined : `spec.traefik.args[${stray}] is no flag. Write each as --name=value.`;
}

/** The selector becomes part of an argument, where a stray comma or bracket would change its meaning. */
function selectorMistake({ matchLabels, matchExpressions }: LabelSelector): string | undefined {
  const labels = Object.entries(matchLabels ?? {}).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value],
  }));
  for (const { key, operator, values = [] } of [...labels, ...(matchExpressions ?? [])]) {
    const prefix = `spec.traefik.namespaceSelector: ${quote(key)}`;
    const takesValues = operator === 'In' || operator === 'NotIn';
    const badValue = values.find((value) => !LABEL_VALUE.test(value));
    if (!LABEL_KEY.test(key)) return `${prefix} is no valid label key.`;
    if (badValue !== undefined) return `${prefix} has ${quote(badValue)}, which is no valid label value.`;
    if (!takesValues && operator !== 'Exists' && operator !== 'DoesNotExist')
      return `${prefix} has the unknown operator ${quote(operator)}. Use In, NotIn, Exists or DoesNotExist.`;
    if (takesValues !== values.length > 0)
      return `${prefix} ${takesValues ? 'needs' : 'takes no'} values with ${operator}.`;
  }
  return undefined;
}
