import { vi } from 'vitest';

/** Calls `look` with the clock moved forward. `look` must be synchronous, so that no other test sees the change. */
export function minutesLater<T>(minutes: number, look: () => T) {
  const later = performance.now() + minutes * 60_000;
  const clock = vi.spyOn(performance, 'now').mockReturnValue(later);
  try {
    return look();
  } finally {
    clock.mockRestore();
  }
}
