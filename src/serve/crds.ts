import { CONTROLLER_CRD, GATEWAY_CRD } from '../gateway/crds/gateway-crds.js';
import { POLICY_CRD } from '../tenants/policy.js';

/** Every CRD that we define. The `crds` command, the chart and the demo all take them from here. */
export const CRDS = [GATEWAY_CRD, CONTROLLER_CRD, POLICY_CRD];
