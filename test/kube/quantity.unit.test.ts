import { expect, test } from 'vitest';
import { sameQuantity } from '../../src/kube/quantity.js';

test.for([
  ['0.5', '500m'],
  ['1024Mi', '1Gi'],
  ['0.1', '100m'],
  ['1.5Gi', '1536Mi'],
  [2, '2000m'],
  ['1e3', '1k'],
  ['1E', '1e18'],
  ['.5', '+0.50'],
  ['0.1n', '1n'],
  ['0.1111Gi', '119292716647m'],
])('%s is %s', ([a, b]) => expect(sameQuantity(a, b)).toBe(true));

test.for([
  ['1G', '1Gi'],
  ['1m', '1M'],
  ['-1', '1'],
  ['0', undefined],
  ['much', 'little'],
  ['9007199254740993', '9007199254740992'],
])('%s is not %s', ([a, b]) => expect(sameQuantity(a, b)).toBe(false));
