import { NGINX_PREFIX } from '../../../gateway/objects/ingress.js';
import { PROVIDER } from './arguments.js';
import { isProtection, lossOf } from './features.js';
import type { Finding } from './finding.js';
import { accessRulesOf, isOn, type ParsedIngress } from './parsed-ingress.js';
import { HARMLESS_ANNOTATIONS, HONOURED_ANNOTATIONS } from './supported-annotations.js';
import { bytesOf } from './values.js';

type Verdict = Pick<Finding, 'problem' | 'advice' | 'args'> & { protects?: boolean };
type Rule = (value: string, ingress: ParsedIngress) => Verdict | false;

const REFUSED_SNIPPETS = ['configuration-snippet', 'server-snippet', 'auth-snippet'];

/** What Traefik ignores or refuses among one Ingress's annotations. */
export function annotationFindings(ingress: ParsedIngress): Finding[] {
  return [...ingress.annotations].flatMap(([name, value]) => {
    const verdict = judge(name, value) || CONDITIONS.get(name)?.(value, ingress);
    return verdict ? { protects: isProtection(name), subject: NGINX_PREFIX + name, ...verdict } : [];
  });
}

function judge(name: string, value: string): Verdict | false {
  if (REFUSED_SNIPPETS.includes(name)) {
    const problem = 'Traefik refuses snippets, so the whole Ingress answers 404.';
    return value !== '' && { ...lossOf(name, ''), problem };
  }
  const values = HONOURED_ANNOTATIONS.get(name);
  if (!values)
    return !HARMLESS_ANNOTATIONS.get(name)?.accept(value) && lossOf(name, 'Traefik ignores this annotation');
  return (
    !values.accept(value) && {
      problem: 'Traefik does not honour the value of this annotation.',
      advice: `Change it to ${values.description}, or remove it.`,
    }
  );
}

/** `short` says whether the name may stand without a namespace. */
function inOwnNamespace(kind: string, { short = false } = {}): Rule {
  return (value, { object: { metadata } }) => {
    const parts = value.split('/');
    const own = parts.length === 2 ? parts[0] === metadata.namespace : parts.length === 1 && short;
    return (
      !own && {
        problem: `Traefik reads only a ${kind} of the Ingress's own namespace, and this names none there.`,
        advice: `Copy the ${kind} to ${metadata.namespace}, and name it as ${metadata.namespace}/NAME.`,
      }
    );
  };
}

/** What an honoured annotation needs from the rest of its Ingress. */
const CONDITIONS = new Map<string, Rule>(
  Object.entries({
    'auth-secret': inOwnNamespace('Secret', { short: true }),
    'auth-tls-secret': inOwnNamespace('Secret'),
    'proxy-ssl-secret': inOwnNamespace('Secret'),
    'auth-type': (_, { annotations }) =>
      !annotations.get('auth-secret') && {
        problem: 'It has no auth-secret. Traefik then answers 404, or before 3.7.5 asks for no password.',
        advice: 'Add the annotation auth-secret.',
      },
    'custom-headers': (value, ingress) =>
      inOwnNamespace('ConfigMap')(value, ingress) || {
        problem: 'Traefik answers 503 unless the gateway allows each of these headers.',
        advice: 'List them in this argument, in spec.traefik.args:',
        args: [`${PROVIDER}.globalallowedresponseheaders=<NAME,NAME>`],
      },
    'custom-http-errors': (_, { annotations }) =>
      !annotations.get('default-backend') && {
        problem: "Traefik has no error pages of its own, so clients get the application's answer.",
        advice: 'Name a Service that has the pages in the annotation default-backend.',
      },
    'proxy-ssl-server-name': (_, { annotations }) =>
      !annotations.has('proxy-ssl-name') && {
        problem: "Traefik takes this switch's value for the backend's host name.",
        advice: "Put the backend's host name in the annotation proxy-ssl-name.",
      },
    'proxy-body-size': (value, { annotations }) =>
      Boolean(bytesOf(value)) &&
      annotations.get('proxy-request-buffering') === 'off' && {
        protects: true,
        problem: 'With proxy-request-buffering "off", Traefik takes a body of any size.',
        advice: 'Turn buffering on, or limit the size in the application and set this to "0".',
      },
    'backend-protocol': (value, { annotations }) =>
      /^grpc/i.test(value) &&
      annotations.get('proxy-request-buffering') !== 'off' && {
        problem: 'Traefik waits for the end of each request, even with gRPC, so streaming calls hang.',
        advice: 'Add the annotation proxy-request-buffering: "off".',
      },
    'enable-cors': (_, ingress) =>
      isOn(ingress, 'enable-cors') &&
      ingress.annotations.has('auth-type') && {
        problem:
          "Traefik asks a browser's preflight request for the password, so calls from other origins fail.",
        advice: 'Authenticate with auth-url or in the application, in place of auth-type.',
      },
    'ssl-passthrough': (_, ingress) =>
      isOn(ingress, 'ssl-passthrough') &&
      accessRulesOf(ingress).length > 0 && {
        problem: `Traefik passes the connection on unread, so it ignores ${accessRulesOf(ingress).join(' and ')}.`,
        advice: 'Remove it, or check clients in the application.',
      },
  } satisfies Record<string, Rule>),
);
