import { expect, test } from 'vitest';
import { ClassIndex } from '../../src/watcher/class-index.js';
import { gateway, NAMESPACE } from '../support/objects.js';

function open() {
  const gateways = new Map();
  const index = new ClassIndex(gateways, NAMESPACE);
  return {
    ask(name, ingressClass, year) {
      const old = gateways.get(name);
      gateways.set(name, gateway(name, { ingressClass }, { creationTimestamp: `${year}-01-01T00:00:00Z` }));
      index.gatewayChanged({ old, current: gateways.get(name), listed: false });
    },
    holders: () => [...gateways.values()].map((each) => index.factsFor(each).classHolder),
  };
}

test('the oldest gateway holds a class, in whatever order they are listed', () => {
  const { ask, holders } = open();
  ask('young', 'wanted', 2025);
  ask('old', 'wanted', 2020);
  expect(holders()).toEqual(['gateway old', undefined]);
});

test('an older gateway that changes to a class displaces nobody, whose create may be under way', () => {
  const { ask, holders } = open();
  ask('old', 'other', 2020);
  ask('young', 'wanted', 2025);
  ask('old', 'wanted', 2020);
  expect(holders()).toEqual(['gateway young', undefined]);
});
