/**
 * Why a gateway was planned: an event on one of these kinds (`object`: another object that we made for it), or
 * `start` (a new leader's first pass), `resync`, `deadline` (a time that its provider named), `lost` (its request was added again) and `manual` (the dashboard).
 */
export type Cause =
  | 'service'
  | 'deployment'
  | 'gateway'
  | 'controller'
  | 'class'
  | 'pod'
  | 'namespace'
  | 'ingress'
  | 'object'
  | 'schema'
  | 'policy'
  | 'start'
  | 'resync'
  | 'lost'
  | 'deadline'
  | 'manual';
