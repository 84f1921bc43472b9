export type Schema = Record<string, unknown>;

export const text = (description?: string): Schema => ({ type: 'string', description });
export const int32 = (description?: string): Schema => ({ type: 'integer', format: 'int32', description });
export const list = (items: Schema, description?: string): Schema => ({ type: 'array', description, items });
export const nullable = (schema: Schema): Schema => ({ ...schema, nullable: true });

export function object(
  properties: Record<string, Schema>,
  description?: string,
  required?: string[],
): Schema {
  return { type: 'object', description, required, properties };
}

export function mapOf(values: Schema, description: string): Schema {
  return { type: 'object', description, additionalProperties: values };
}

export const INT_OR_STRING = {
  anyOf: [{ type: 'integer' }, { type: 'string' }],
  'x-kubernetes-int-or-string': true,
};

export const OBSERVED_GENERATION = {
  type: 'integer',
  format: 'int64',
  description: 'The generation that was reconciled.',
};

export const CONDITIONS: Schema = {
  ...list(
    object(
      {
        type: text(),
        status: text('True, False or Unknown.'),
        reason: text(),
        message: text(),
        lastTransitionTime: { ...text('When status last changed.'), format: 'date-time' },
        observedGeneration: OBSERVED_GENERATION,
      },
      undefined,
      ['type', 'status'],
    ),
  ),
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': ['type'],
};

export interface Column {
  name: string;
  jsonPath: string;
  type?: string;
  /** 1 shows only with `-o wide`. */
  priority?: number;
}

export const READY_COLUMNS: Column[] = [
  { name: 'Ready', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
  { name: 'Reason', jsonPath: '.status.conditions[?(@.type=="Ready")].reason' },
];

export interface CrdOptions {
  of: { apiVersion: string; kind: string; plural: string };
  scope: 'Cluster' | 'Namespaced';
  shortNames?: string[];
  description: string;
  columns: Column[];
  /** Paths that `--field-selector` may name. */
  selectable?: string[];
  spec: Schema;
  status: Schema;
}

export function defineCrd({
  of,
  scope,
  shortNames,
  description,
  columns,
  selectable,
  spec,
  status,
}: CrdOptions): object {
  const { kind, plural } = of;
  const [group, version] = of.apiVersion.split('/');
  const age = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };
  const root = { apiVersion: text(), kind: text(), metadata: { type: 'object' }, spec, status };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), shortNames },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [...columns, age].map((column) => ({ type: 'string', ...column })),
          selectableFields: selectable?.map((jsonPath) => ({ jsonPath })),
          schema: { openAPIV3Schema: object(root, description) },
        },
      ],
    },
  };
}
