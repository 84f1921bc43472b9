import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createProgram } from '../../src/cli/program.js';
import { ROOT } from '../support/programs.js';
import { NEVER } from '../support/wait.js';
import { CHART } from './support/helm.js';

/** The names in the first column of a page's tables. */
const rowsOf = (page) =>
  [...readFileSync(join(ROOT, 'docs', page), 'utf8').matchAll(/^\| (.*?) \|/gm)].flatMap(([, cell]) =>
    [...cell.matchAll(/`([^` ]+)/g)].map(([, name]) => name),
  );
const rows = rowsOf('configuration.md');

test('the configuration page has a row for every flag', () => {
  const flags = createProgram(NEVER).commands.flatMap(({ options }) => options.map(({ long }) => long));
  expect(flags.filter((flag) => !rows.includes(flag))).toEqual([]);
});

test('the configuration page names every variable that breaks the naming rule or has no flag', () => {
  const options = createProgram(NEVER).commands.flatMap((command) => command.options);
  const source = readFileSync(join(ROOT, 'src/cli/config.ts'), 'utf8');
  const variables = [...options.map(({ envVar }) => envVar), ...source.match(/\w+_PASSWORD/g)];
  const irregular = variables.filter((name) => name && !name.startsWith('GATEWAY_RECONCILER_'));
  expect(irregular.filter((name) => !rows.includes(name))).toEqual([]);
});

test("the chart's page has a row for each of its values", () => {
  const rows = rowsOf('chart.md');
  const undocumented = (value, path) => {
    if (rows.includes(path) || rows.includes(path.replace(/^(watcher|worker|redis)\./, '*.'))) return [];
    const children = value?.constructor === Object ? Object.entries(value) : [];
    if (children.length === 0) return [path];
    return children.flatMap(([key, child]) => undocumented(child, path ? `${path}.${key}` : key));
  };
  expect(undocumented(parse(readFileSync(join(CHART, 'values.yaml'), 'utf8')), '')).toEqual([]);
});
