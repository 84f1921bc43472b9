// The only run-time import of the library. The build strips this module down to KubeConfig,
// because the API classes, proxies and login plugins that come with it cost about 60 MiB and a second to load.
export { KubeConfig } from '@kubernetes/client-node/dist/config.js';
