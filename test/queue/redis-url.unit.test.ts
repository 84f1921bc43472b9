import { expect, test } from 'vitest';
import { parseRedisUrl } from '../../src/queue/redis-url.js';

const at = (host, port) => ({ host, port });

test.for([
  [
    'redis://cache',
    { layout: 'standalone', endpoints: [at('cache', 6379)], db: 0, tls: false, password: undefined },
  ],
  [
    ' REDISS://app:pw@[::1]:7000/2\n',
    { endpoints: [at('::1', 7000)], db: 2, tls: true, username: 'app', password: 'pw' },
  ],
  ['redis://:p%40ss%2F@cache/', { username: undefined, password: 'p@ss/' }],
  ['redis://:p@s:s/w#r?d%@cache', { password: 'p@s:s/w#r?d%', endpoints: [at('cache', 6379)] }],
  ['redis://pw@cache', { username: undefined, password: 'pw' }],
  ['redis+sentinel://:pw@a,b:1/main/3', { master: 'main', db: 3, endpoints: [at('a', 26379), at('b', 1)] }],
  ['rediss+cluster://a:1, b:2', { layout: 'cluster', tls: true, endpoints: [at('a', 1), at('b', 2)] }],
])('reads %j', ([url, address]: any) => expect(parseRedisUrl(url)).toMatchObject(address));

test.for([
  ['cache:6379', /must start with redis:/],
  ['http://:hunter2@cache', /must start with redis:/],
  ['redis://:hunter2@', /host or port/],
  ['redis://:hunter2@cache:99999', /host or port/],
  ['redis://:hunter2@cache/zero', /database must be a number/],
  ['redis://cache?password=hunter2', /no options/],
  ['redis://a,b', /several hosts/],
  ['redis+sentinel://:hunter2@a', /master's name/],
  ['redis+cluster://a/1', /only database 0/],
])('refuses %s, and does not quote it', ([url, cause]: any) => {
  expect(() => parseRedisUrl(url)).toThrow(cause);
  expect(() => parseRedisUrl(url)).not.toThrow(/hunter2/);
});
