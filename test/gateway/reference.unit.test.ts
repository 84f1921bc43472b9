import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { GATEWAY_CRD } from '../../src/gateway/crds/gateway-crd.js';

const root = new URL('../../', import.meta.url);
const read = (path) => readFileSync(new URL(path, root), 'utf8');
const page = read('docs/api.md');
const unnamed = (names) => names.filter((name) => !new RegExp(`[\`.]${name}[\`.]`).test(page));

test('the API reference names every field of a gateway', () => {
  const { spec, status } = (GATEWAY_CRD as any).spec.versions[0].schema.openAPIV3Schema.properties;
  const groups = [spec, status, ...Object.values(spec.properties)];
  expect(unnamed(groups.flatMap(({ properties = {} }) => Object.keys(properties)))).toEqual([]);
});

test("the API reference names every reason that is spelled out for a gateway's conditions and Events", () => {
  const source = readdirSync(new URL('src', root), { recursive: true, encoding: 'utf8' })
    .filter((path) => /^(gateway|providers)\/.*\.ts$/.test(path))
    .map((path) => read(`src/${path}`))
    .join();
  const reasons = [...source.matchAll(/(?:failing\(|reason:)[^'`,]*'([A-Z]\w+)'/g)].map(([, name]) => name);
  expect(reasons).toContain('NoPodsSelected');
  expect(unnamed([...new Set(reasons)])).toEqual([]);
});
