export interface RateWindow {
  max: number;
  duration: number;
}

/** Redis counts runs in fixed windows. With windows of a second a burst could be twice the limit, so use about 100 ms. */
export function rateWindow(perSecond: number): RateWindow {
  const max = Math.max(1, Math.floor(perSecond / 10));
  return { max, duration: Math.ceil((max / perSecond) * 1000) };
}
