import { readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { parse } from 'yaml';
import { PROJECT, run, tempFolder, WAVEGATE } from '../../support/cli.js';
import { parseAll } from '../../support/yaml.js';
import { warmWavegate } from './warm-wavegate.js';

const { generate } = parse(readFileSync(join(PROJECT, 'plugin.yaml'), 'utf8')).spec;
const bin = tempFolder();
symlinkSync(WAVEGATE, join(bin, 'wavegate'));

/** Gives the objects that a build printed, or its error. */
export function readBuild({ code, stdout, stderr }) {
  if (code !== 0) return { error: stderr.trim() };
  const documents: any[] = stdout.startsWith('{') ? [JSON.parse(stdout)] : parseAll(stdout);
  return {
    objects: documents.filter(Boolean).flatMap((document) => (document.kind === 'List' ? document.items : [document])),
  };
}

/** Generates an Application's manifests from a checkout: by `plugin.yaml` (argocd C1, C5, C6, C9, C10), else Kustomize. */
export async function generateManifests(application, checkout, revision) {
  const { source, destination, project } = application.spec;
  const [program, ...args] = source.plugin ? [...generate.command, ...(generate.args ?? [])] : ['kustomize', 'build'];
  const env = {
    PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter),
    ARGOCD_APP_NAME: application.metadata.name,
    ARGOCD_APP_NAMESPACE: destination.namespace,
    ARGOCD_APP_PROJECT_NAME: project,
    ARGOCD_APP_REVISION: revision,
    ARGOCD_APP_REVISION_SHORT: revision.slice(0, 7),
    ARGOCD_APP_SOURCE_REPO_URL: source.repoURL,
    ARGOCD_APP_SOURCE_PATH: source.path,
    ARGOCD_APP_SOURCE_TARGET_REVISION: source.targetRevision,
    ARGOCD_APP_PARAMETERS: 'null',
  };
  const options = { cwd: join(checkout, source.path), env };
  const isWarm = source.plugin && process.env.WAVEGATE_WARM_RENDER;
  return readBuild(await (isWarm ? warmWavegate(args, options) : run(program, args, options)));
}
