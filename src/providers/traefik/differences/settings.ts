import type { StringMap } from '../../../kube/objects.js';
import { truncate } from '../../../runtime/text.js';
import { onBothEntryPoints, PROVIDER } from './arguments.js';
import { isProtection, lossOf } from './features.js';
import type { Finding } from './finding.js';
import { bytesOf, isAddressRange, itemsOf } from './values.js';

/**
 * The arguments with which Traefik does what a setting asks: none if it does so anyway, and undefined if it
 * cannot. Arguments are printed, so they hold only values that matched a strict pattern.
 */
type Translation = (value: string, settings: StringMap) => string[] | undefined;

/** ingress-nginx reads its switches as Go does. */
const isTrue = (value = ''): boolean => /^(true|t|1)$/i.test(value.trim());
const isFalse = (value: string): boolean => /^(false|f|0)$/i.test(value);

const always: Translation = () => [];
const ifTrue: Translation = (value) => (isTrue(value) ? [] : undefined);
const ifFalse: Translation = (value) => (isFalse(value) ? [] : undefined);

function matching(pattern: RegExp, args: (value: string) => string[] = () => []): Translation {
  return (value) => (pattern.test(value) ? args(value) : undefined);
}

function number(option: string): Translation {
  return matching(/^\d{1,9}$/, (value) => [`${PROVIDER}.${option}=${Number(value)}`]);
}

function positive(args: (value: string) => string[]): Translation {
  return matching(/^[1-9]\d{0,8}$/, args);
}

function size(option: string): Translation {
  return (value) => (bytesOf(value) === undefined ? undefined : [`${PROVIDER}.${option}=${bytesOf(value)}`]);
}

function onOrOff(option: string): Translation {
  return matching(/^(on|off)$/, (value) => [`${PROVIDER}.${option}=${value === 'on'}`]);
}

/** nginx believes the addresses in `proxy-real-ip-cidr`, and everybody if that is left out. */
function trusting(option: string): Translation {
  return (value, { 'proxy-real-ip-cidr': trusted }) => {
    if (!isTrue(value)) return [];
    if (!trusted) return onBothEntryPoints(`${option}.insecure=true`);
    const ranges = itemsOf(trusted);
    const shown = ranges.every(isAddressRange) ? ranges.join(',') : '<CIDR,CIDR>';
    return onBothEntryPoints(`${option}.trustedips=${shown}`);
  };
}

const LOG_LEVELS: StringMap = { debug: 'DEBUG', info: 'INFO', notice: 'INFO', warn: 'WARN', error: 'ERROR' };
const RETRY_CONDITIONS = /^((error|timeout|non_idempotent|off|http_\d{3})( |$)){1,12}$/;

const TRANSLATIONS = new Map<string, Translation>(
  Object.entries({
    'proxy-body-size': size('proxybodysize'),
    'client-body-buffer-size': size('clientbodybuffersize'),
    'proxy-request-buffering': onOrOff('proxyrequestbuffering'),
    'proxy-buffering': onOrOff('proxybuffering'),
    'proxy-buffer-size': size('proxybuffersize'),
    'proxy-buffers-number': number('proxybuffersnumber'),
    'proxy-connect-timeout': number('proxyconnecttimeout'),
    'proxy-read-timeout': number('proxyreadtimeout'),
    'proxy-send-timeout': number('proxysendtimeout'),
    'proxy-next-upstream': matching(RETRY_CONDITIONS, (value) => [`${PROVIDER}.proxynextupstream=${value}`]),
    'proxy-next-upstream-timeout': number('proxynextupstreamtimeout'),
    'proxy-next-upstream-tries': number('proxynextupstreamtries'),
    'upstream-keepalive-timeout': number('upstreamkeepalivetimeout'),
    'keep-alive': positive((value) =>
      onBothEntryPoints(`transport.respondingtimeouts.idletimeout=${value}s`),
    ),
    'keep-alive-requests': positive((value) => onBothEntryPoints(`transport.keepalivemaxrequests=${value}`)),
    'http2-max-concurrent-streams': positive((value) => [
      `--entrypoints.websecure.http2.maxconcurrentstreams=${value}`,
    ]),
    'large-client-header-buffers': (value) => {
      const [, count, each = ''] = /^([1-9]\d{0,3}) +(\w+)$/.exec(value) ?? [];
      const bytes = Number(count) * Number(bytesOf(each));
      return bytes > 0 ? onBothEntryPoints(`http.maxheaderbytes=${bytes}`) : undefined;
    },
    'use-forwarded-headers': trusting('forwardedheaders'),
    'enable-real-ip': trusting('forwardedheaders'),
    'use-proxy-protocol': trusting('proxyprotocol'),
    'force-ssl-redirect': (value) =>
      isTrue(value) ? ['--entrypoints.web.http.redirections.entrypoint.to=websecure'] : [],
    // The URL may hold a password or a token.
    'global-auth-url': () => [`${PROVIDER}.globalauthurl=<the same URL>`],
    'global-allowed-response-headers': matching(/^[\w, -]+$/, (value) => [
      `${PROVIDER}.globalallowedresponseheaders=${itemsOf(value).join(',')}`,
    ]),
    'disable-access-log': (value) => [`--accesslog=${!isTrue(value)}`],
    'error-log-level': matching(/^(debug|info|notice|warn|error)$/, (value) => [
      `--log.level=${LOG_LEVELS[value]}`,
    ]),

    // These only qualify other settings or annotations, which are judged by themselves.
    'proxy-real-ip-cidr': always,
    'allow-snippet-annotations': always,
    'annotations-risk-level': always,
    'annotation-value-word-blocklist': always,
    'allow-cross-namespace-resources': always,
    // Only kubegems' webhook reads this key.
    http2: always,

    // With these values, nginx does what Traefik does.
    'forwarded-for-header': matching(/^x-forwarded-for$/i),
    'ssl-protocols': matching(/^(TLSv1\.2 +TLSv1\.3|TLSv1\.3 +TLSv1\.2)$/),
    'load-balance': matching(/^round_robin$/),
    'http-redirect-code': matching(/^308$/),
    'limit-req-status-code': matching(/^429$/),
    'limit-conn-status-code': matching(/^429$/),
    'ssl-redirect': ifTrue,
    'use-http2': ifTrue,
    'compute-full-forwarded-for': ifTrue,
    'enable-underscores-in-headers': ifTrue,
    'allow-backend-server-header': ifTrue,
    hsts: ifFalse,
    'server-tokens': ifFalse,
    'use-gzip': ifFalse,
    'enable-brotli': ifFalse,
    'use-geoip': ifFalse,
    'use-geoip2': ifFalse,
    'enable-ocsp': ifFalse,
    'ssl-reject-handshake': ifFalse,
    'generate-request-id': ifFalse,
    'retry-non-idempotent': ifFalse,
    'service-upstream': ifFalse,
    'strict-validate-path-type': ifFalse,
    'enable-modsecurity': ifFalse,
    'enable-owasp-modsecurity-crs': ifFalse,
    'enable-opentracing': ifFalse,
    'enable-opentelemetry': ifFalse,
  } satisfies Record<string, Translation>),
);

/** Traefik reads no `configMapData`. A setting that is not known to carry over is a finding. */
export function settingFindings(settings: StringMap): Finding[] {
  return Object.entries(settings).flatMap(([name, text]): Finding[] => {
    const value = text.trim();
    const args = value === '' ? [] : TRANSLATIONS.get(name)?.(value, settings);
    const subject = `configMapData.${truncate(name, 100)}`;
    if (!args) return [{ subject, ...lossOf(name, 'No Traefik argument does the same') }];
    if (args.length === 0) return [];
    const problem = 'Traefik does not read this setting.';
    return [{ protects: isProtection(name), subject, problem, advice: 'Add to spec.traefik.args:', args }];
  });
}

/** Behind another proxy, nginx checks allow lists against the forwarded address. Traefik must be told to. */
export function forwardedAllowListFindings(settings: StringMap): Finding[] {
  const name = ['use-forwarded-headers', 'enable-real-ip'].find((each) => isTrue(settings[each]));
  // With the PROXY protocol, both proxies see the client's own address.
  if (!name || isTrue(settings['use-proxy-protocol'])) return [];
  return [
    {
      protects: true,
      subject: `configMapData.${name}`,
      problem: "Traefik checks the Ingresses' allow lists against the address of the proxy in front of it.",
      advice: 'Add to spec.traefik.args, with the number of proxies in front of the gateway:',
      args: [`${PROVIDER}.ipallowliststrategy.depth=<NUMBER>`],
    },
  ];
}
