/**
 * Why a gateway was planned. Most causes name the kind of object that changed. The others:
 * - `controller`: its NginxIngressController changed.
 * - `object`: another object that we made for it changed.
 * - `start`, `resync`: a new leader's first pass, and the periodic one.
 * - `lost`: its request was missing from Redis, and was added again.
 * - `deadline`: a time that its provider named has come.
 * - `manual`: "Reconcile now" on the dashboard.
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
