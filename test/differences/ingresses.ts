export const PREFIX = 'nginx.ingress.kubernetes.io/';

export function backend(name = 'app') {
  return { service: { name, port: { number: 80 } } };
}

/** A path is a string, or `[path, pathType, service]`. Annotations are named without nginx's prefix. */
export function ingress(name, annotations = {}, options: any = {}): any {
  const { namespace = 'shop', className = 'edge', host = `${name}.test`, paths = ['/'], spec } = options;
  const http = {
    paths: paths.map((each) => {
      const [path, pathType = 'Prefix', service] = [each].flat();
      return { path, pathType, backend: backend(service) };
    }),
  };
  const prefixed = Object.entries(annotations).map(([key, value]) => [PREFIX + key, value]);
  return {
    metadata: { name, namespace, annotations: Object.fromEntries(prefixed) },
    spec: { ingressClassName: className, rules: [{ host, http }], ...spec },
  };
}

/** A path with the type that a regular expression needs. */
export function loose(path) {
  return [path, 'ImplementationSpecific'];
}
