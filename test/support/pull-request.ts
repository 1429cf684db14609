import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ledgerWith, resolveRollout } from '../../generators/project/rollout.js';
import { writeLedger } from '../../plugin/folder/ledger-store.js';
import { loadProject } from '../../plugin/folder/load-project.js';
import { gatherPreview } from '../../plugin/preview/gather.js';
import { previewHtml } from '../../plugin/preview/html.js';
import { previewJson } from '../../plugin/preview/json.js';
import { previewMarkdown } from '../../plugin/preview/markdown.js';
import { previewText } from '../../plugin/preview/text.js';
import { git, PROJECT, tempFolder, writeFiles } from './cli.js';

export const CHAT = readFileSync(join(PROJECT, 'examples/chat/graph.yaml'), 'utf8');
export const graphNamed = (name) => CHAT.replace('name: chat', `name: ${name}`);
export const upgraded = (text) => text.replaceAll('vllm-runtime:1.3.0', 'vllm-runtime:1.4.0');

/** A Wavegate folder with one graph, both of this name. */
export const folderOf = (name, graph = graphNamed(name)) => ({
  [`${name}/wavegate.yaml`]: 'namespace: llm\n',
  [`${name}/graph.yaml`]: graph,
});

export const inEveryFormat = (preview) =>
  [previewMarkdown, previewHtml, previewJson, previewText].map((format) => format(preview));

/** Records a folder's graphs as `init` does or, given `step`, at that state of their rollout. */
export function record(dir, folder, step = ({ state }): any => ({ ...state, sequence: 1 })) {
  const project = loadProject(folder, { cwd: dir });
  for (const graph of project.graphs) {
    const rollout = resolveRollout(graph, project.config);
    writeLedger(project.ledgerDir, ledgerWith(project, graph, rollout, step(rollout)));
  }
}

/** Commits `files` on top of the work tree. One that is null is deleted, and a function edits what is there. */
export async function commit(dir, files = {}) {
  for (const [path, content] of Object.entries<any>(files)) {
    const file = join(dir, path);
    if (content === null) rmSync(file, { recursive: true });
    else writeFiles(dir, { [path]: typeof content === 'function' ? content(readFileSync(file, 'utf8')) : content });
  }
  await git(dir, 'add', '--all');
  await git(dir, 'commit', '--allow-empty', '--message=Change');
}

/** A repository with `files` on main. By default, each folder with a graph.yaml is recorded. */
export async function repositoryOf(files, { recorded = undefined as any, examples = [] as string[] } = {}) {
  const dir = tempFolder(files);
  for (const name of examples) cpSync(join(PROJECT, 'examples', name), join(dir, name), { recursive: true });
  const withGraph = Object.keys(files).filter((path) => path.endsWith('/graph.yaml'));
  for (const folder of recorded ?? withGraph.map((path) => join(path, '..'))) record(dir, folder);
  await git(dir, 'init');
  await commit(dir);
  return dir;
}

export const previewOf = (path, options = {}) =>
  gatherPreview(path, { base: 'main', head: 'pr', for: 'argocd', ...options });

/** Commits `edits` on a new branch `pr`, and previews it. */
export async function propose(dir, edits, options?) {
  await git(dir, 'switch', '--force-create', 'pr', 'main');
  await commit(dir, edits);
  return previewOf(dir, options);
}
