import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDiagnostic, InputError } from '../../generators/base/diagnostics.js';
import { loadRecipe } from '../../plugin/folder/load-recipe.js';
import { readSource } from '../../plugin/folder/read-source.js';
import { parseDocuments } from '../../plugin/yaml/parse.js';
import { printYaml } from '../../plugin/yaml/print.js';
import { PROJECT, tempFolder, writeFiles } from './cli.js';

export const EXAMPLE_DATA = join(PROJECT, 'examples/aicr-data');
export const TUNING_FILE = 'components/nodewright-customizations/manifests/tuning.yaml';
export const TAINT_PATH = 'controllerManager.manager.env.runtimeRequiredTaint';
export const TUNED = { service: 'eks', accelerator: 'h100', os: 'ubuntu', intent: 'inference', platform: 'dynamo' };

export const readYaml = (path): any => parseDocuments(readFileSync(path, 'utf8'), path)[0]?.value;
export const exampleText = (path) => readFileSync(join(EXAMPLE_DATA, path), 'utf8');

export const overlay = (name, spec, kind = 'RecipeMetadata') => printYaml({ kind, metadata: { name }, spec });

export const tuningText = (spec, { name = 'tuning', kind = 'NodeWright' } = {}) =>
  printYaml({ apiVersion: `${kind.toLowerCase()}.nvidia.com/v1alpha1`, kind, metadata: { name }, spec });

/**
 * A repository with the example data in `data/` and a recipe in `stack/`. `files` are laid over the data, and `refs`
 * are the components of an overlay that is applied last.
 */
export function repository({ recipe = {}, config = {}, files = {}, refs }: any = {}) {
  const top = tempFolder();
  cpSync(EXAMPLE_DATA, join(top, 'data'), { recursive: true });
  writeFiles(join(top, 'data'), {
    ...(refs && { 'overlays/last.yaml': overlay('last', { criteria: TUNED, componentRefs: refs }) }),
    ...files,
  });
  const section = { data: '../data', criteria: TUNED, acceleratedNodeSelector: { pool: 'gpu' }, ...recipe };
  return writeFiles(top, {
    'stack/wavegate.yaml': printYaml({ image: 'example.com/wavegate:1', ...config, recipe: section }),
  });
}

export function loadFrom(top, flags = {}) {
  const options = { cwd: top, root: top, ...flags };
  const source = readSource('stack', options);
  if (source.faults.length > 0) throw new InputError(source.faults);
  return loadRecipe(source, options)!;
}

export const load = (setup: any = {}) => loadFrom(repository(setup), setup.flags);
export const render = (setup?, syncer: any = 'argocd'): any => load(setup).render(syncer);
export const warningsOf = (setup) => load(setup).warnings.map(formatDiagnostic).join('\n');
export const everything = ({ manifests, subfolders = {} }): any[] => [
  ...manifests,
  ...Object.values<any>(subfolders).flat(),
];
export const waveOf = ({ metadata }) => Number(metadata.annotations['argocd.argoproj.io/sync-wave']);

export const find = (output, kind, name?) =>
  everything(output).find((object) => object.kind === kind && (!name || object.metadata.name === name));

export const valuesOf = (setup, name) => find(render(setup), 'Application', name).spec.source.helm.valuesObject;

export function assertRefused(setup, ...messages) {
  for (const syncer of ['argocd', 'flux']) {
    assert.throws(
      () => render(setup, syncer),
      (error: any) => {
        assert.ok(error instanceof InputError, error);
        for (const message of messages) assert.match(error.message, message);
        return true;
      },
    );
  }
}

export const WITH_MANIFESTS = {
  refs: [
    {
      name: 'cert-manager',
      manifestFiles: ['issuer.yaml'],
      preManifestFiles: ['policy.yaml'],
      overrides: { resources: null },
    },
  ],
  files: {
    'issuer.yaml':
      'apiVersion: cert-manager.io/v1\nkind: Issuer\nmetadata: {name: own, annotations: {helm.sh/hook: post-install, helm.sh/hook-weight: "5", keep: me}}',
    'policy.yaml': 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: early}',
  },
};
