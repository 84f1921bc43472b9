import { bytesOf, isAddressRange, itemsOf, needsPcre } from './values.js';

/** The values with which Traefik does what ingress-nginx does. */
interface Values {
  accept(value: string): boolean;
  /** Completes "Traefik honours only …". */
  description: string;
}

const matching = (pattern: RegExp, description: string): Values => ({
  accept: (value) => pattern.test(value),
  description,
});
const oneOf = (...words: string[]): Values => ({
  accept: (value) => words.includes(value),
  description: words.map((word) => `"${word}"`).join(' or '),
});

const anything: Values = { accept: () => true, description: 'anything' };
// nginx also takes "1" and "t" for true. Traefik takes them for false.
const boolean = matching(/^(true|false)$/i, '"true" or "false"');
const onlyFalse = matching(/^false$/i, '"false"');
const number = matching(/^\d+$/, 'a whole number with no unit');
const size: Values = { accept: (value) => bytesOf(value) !== undefined, description: 'a size such as "8m"' };
const addresses: Values = {
  accept: (value) => value === '' || itemsOf(value).every(isAddressRange),
  description: 'IP addresses and CIDR ranges, separated by commas',
};
const address: Values = {
  accept: (value) => !/\$(?![1-9])/.test(value),
  description: 'an address with no nginx variable in it',
};

const REQUEST_VARIABLES =
  'scheme|host|hostname|best_http_host|server_name|server_port|request_method|request_uri|escaped_request_uri|' +
  'uri|document_uri|args|is_args|query_string|remote_addr|proxy_add_x_forwarded_for|content_type|content_length|' +
  '(http|arg|cookie)_\\w+';

function withVariables(names: string): Values {
  const unknown = new RegExp(`\\$(?!\\{?(${names})\\b)`);
  return {
    accept: (value) => !unknown.test(value),
    description: 'common nginx variables, such as $host, $request_uri, $remote_addr and $http_*',
  };
}

/**
 * The annotations that Traefik 3.7 parses and acts on, from pkg/provider/kubernetes/ingress-nginx in its
 * source. Every other one with nginx's prefix is a difference.
 */
const HONOURED: Record<string, Values> = {
  'auth-type': oneOf('basic', 'digest'),
  'auth-secret': anything,
  'auth-secret-type': oneOf('auth-file', 'auth-map'),
  'auth-realm': anything,
  'auth-url': withVariables(REQUEST_VARIABLES),
  'auth-signin': withVariables(REQUEST_VARIABLES),
  'auth-method': anything,
  'auth-response-headers': anything,
  'enable-global-auth': boolean,
  'auth-tls-secret': anything,
  'auth-tls-verify-client': oneOf('on', 'off', 'optional', 'optional_no_ca'),
  'auth-tls-pass-certificate-to-upstream': boolean,
  'allowlist-source-range': addresses,
  'whitelist-source-range': addresses,
  'limit-rps': number,
  'limit-rpm': number,
  'limit-burst-multiplier': number,
  'limit-connections': number,

  'ssl-redirect': boolean,
  'force-ssl-redirect': boolean,
  'ssl-passthrough': boolean,
  'use-regex': boolean,
  'rewrite-target': {
    // Go reads `$1x` as a group named "1x", and escapes a question mark in a path.
    accept: (value) => !/\$(?![1-9](?!\w))/.test(value) && (/^https?:/.test(value) || !value.includes('?')),
    description:
      'a target with no query, no nginx variable, and no letter, digit or "_" right after $1 to $9',
  },
  'x-forwarded-prefix': matching(/^[-\w.~/$:]*$/, 'letters, digits and the characters - _ . ~ / $ :'),
  'app-root': matching(/^\//, 'a path that starts with "/"'),
  'permanent-redirect': address,
  'permanent-redirect-code': number,
  'temporal-redirect': address,
  'temporal-redirect-code': number,
  'from-to-www-redirect': boolean,
  'server-alias': {
    accept: (value) => itemsOf(value).every((host) => /^(\*\.)?[\w.-]+$/.test(host)),
    description: 'host names, separated by commas',
  },
  'default-backend': anything,
  'custom-http-errors': anything,
  'custom-headers': anything,
  'enable-access-log': boolean,

  'enable-cors': boolean,
  'cors-allow-origin': {
    accept: (value) => itemsOf(value).every((origin) => origin === '*' || !origin.includes('*')),
    description: '"*", or whole origins with no wildcard in them',
  },
  'cors-allow-credentials': boolean,
  'cors-allow-headers': anything,
  'cors-allow-methods': anything,
  'cors-expose-headers': anything,
  'cors-max-age': number,

  affinity: oneOf('cookie'),
  'session-cookie-name': anything,
  'session-cookie-path': anything,
  'session-cookie-domain': anything,
  'session-cookie-secure': boolean,
  'session-cookie-samesite': matching(/^(none|lax|strict)$/i, '"None", "Lax" or "Strict"'),
  'session-cookie-max-age': number,
  'session-cookie-expires': number,
  'upstream-hash-by': withVariables(REQUEST_VARIABLES),
  canary: boolean,
  'canary-by-cookie': anything,
  'canary-by-header': anything,
  'canary-by-header-value': anything,
  'canary-by-header-pattern': {
    accept: (value) => !needsPcre(value),
    description: "Go's regular expressions, which have no look-around or back reference",
  },
  'canary-weight': number,
  'canary-weight-total': number,

  'backend-protocol': matching(/^(https?|grpcs?)$/i, '"HTTP", "HTTPS", "GRPC" or "GRPCS"'),
  'service-upstream': boolean,
  'upstream-vhost': withVariables(
    `${REQUEST_VARIABLES}|namespace|ingress_name|service_name|service_port|location_path`,
  ),
  'proxy-http-version': oneOf('1.1'),
  'proxy-ssl-secret': anything,
  'proxy-ssl-verify': oneOf('on', 'off'),
  'proxy-ssl-name': matching(/^[^$]*$/, 'a host name with no nginx variable in it'),
  'proxy-ssl-server-name': anything,
  'proxy-connect-timeout': number,
  'proxy-read-timeout': number,
  'proxy-send-timeout': number,
  'proxy-next-upstream': anything,
  'proxy-next-upstream-tries': number,
  'proxy-next-upstream-timeout': number,
  'proxy-body-size': size,
  'client-body-buffer-size': size,
  'proxy-request-buffering': oneOf('on', 'off'),
  'proxy-buffering': oneOf('on', 'off'),
  'proxy-buffer-size': size,
  'proxy-buffers-number': number,
  'proxy-max-temp-file-size': size,
};

/** Traefik ignores these, but these values ask for what it does anyway. */
const HARMLESS: Record<string, Values> = {
  'affinity-mode': oneOf('persistent'),
  'affinity-canary-behavior': oneOf('sticky'),
  'load-balance': oneOf('round_robin'),
  satisfy: oneOf('all'),
  'preserve-trailing-slash': matching(/^true$/i, '"true"'),
  'enable-modsecurity': onlyFalse,
  'enable-owasp-core-rules': onlyFalse,
  'enable-opentracing': onlyFalse,
  'enable-opentelemetry': onlyFalse,
  'enable-rewrite-log': onlyFalse,
};

export const HONOURED_ANNOTATIONS: ReadonlyMap<string, Values> = new Map(Object.entries(HONOURED));
export const HARMLESS_ANNOTATIONS: ReadonlyMap<string, Values> = new Map(Object.entries(HARMLESS));
