import { expect, test } from 'vitest';
import { heapFlags } from '../../src/cli/heap.js';

const MIB = 2 ** 20;
const YOUNG_HEAP = ['--min-semi-space-size=8', '--max-semi-space-size=8'];

test.for([0, undefined, 2 ** 64])('with no memory limit (%d), only the young heap is sized', (limit) => {
  expect(heapFlags('', limit)).toEqual(YOUNG_HEAP);
});

test.for([
  [128, 40],
  [256, 149],
  [4096, 3413],
])('under a limit of %d MiB, the old heap stays below %d', ([limit, heap]) => {
  expect(heapFlags('', limit * MIB)).toContain(`--max-old-space-size=${heap}`);
});

test("the user's own flags stand, and a process that has been restarted is not restarted again", () => {
  expect(heapFlags('--max_old_space_size=64', 256 * MIB)).toEqual(YOUNG_HEAP);
  expect(heapFlags(heapFlags('', 256 * MIB).join(' '), 256 * MIB)).toEqual([]);
});
