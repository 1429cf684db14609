import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { git, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { compared, duration, execute, peakMemory, sideBySide, wavegateCommand, type Result } from './measure.js';
import { graphFolder, kustomizationFolder, numbered, recipeFolders, threeComponents } from './sources.js';

const FORMATS = ['json', 'yaml'];
const KUSTOMIZE_BARS = { json: 1, yaml: 1.25 };
const MEMORY_BAR = 300;

const render = (folder, format) => wavegateCommand('render', folder, '-o', format);

async function recorded(folder) {
  await execute(wavegateCommand('init', folder));
  return folder;
}

async function renderTimes(folders: Record<string, string>): Promise<Result[]> {
  const cases = Object.entries(folders).flatMap(([work, folder]) =>
    FORMATS.map((format) => ({ work: `${work}, ${format.toUpperCase()}`, command: render(folder, format) })),
  );
  const times = await sideBySide(
    cases.map(({ command }) => command),
    31,
  );
  return cases.map(({ work }, at) => ({ work, measured: duration(times[at]), bar: 'none' }));
}

export const oneGraph = async () => renderTimes({ '`render`, 1 DGD': await recorded(graphFolder(1)) });

export async function recipe() {
  const folders = Object.entries(recipeFolders());
  for (const [, folder] of folders) {
    const { stdout } = await wavegate(['recipe', folder, '-o', 'json']);
    assert.equal(JSON.parse(stdout).componentRefs.length, 16);
  }
  return renderTimes(Object.fromEntries(folders.map(([name, folder]) => [`\`render\`, ${name}`, folder])));
}

export async function thousandGraphs() {
  const folders = { 'no ledgers': graphFolder(1000), ledgers: await recorded(graphFolder(1000)) };
  const cases = Object.entries(folders).flatMap(([name, folder]) =>
    FORMATS.map((format) => ({ name, format, command: render(folder, format) })),
  );
  const kustomize = { program: 'kustomize', args: ['build', kustomizationFolder(1000)] };
  const [ms, ...times] = await sideBySide([kustomize, ...cases.map(({ command }) => command)], 5);
  const results: Result[] = [];
  for (const [at, { name, format, command }] of cases.entries()) {
    const work = `\`render\`, 1,000 DGDs, ${name}, ${format.toUpperCase()}`;
    const { measured, bar, holds } = compared(work, times[at], { name: 'Kustomize', ms }, KUSTOMIZE_BARS[format]);
    const memory = await peakMemory(command);
    results.push({
      work,
      measured: `${measured}, ${memory.toFixed(0)} MiB`,
      bar: `${bar}, ${MEMORY_BAR} MiB`,
      holds: holds && memory < MEMORY_BAR,
    });
  }
  return results;
}

export async function tenThousandGraphs() {
  const [ms, tenfold] = await sideBySide([render(graphFolder(1000), 'yaml'), render(graphFolder(10_000), 'yaml')], 3);
  return [compared('`render`, 10,000 DGDs, no ledgers, YAML', tenfold, { name: '1,000 DGDs', ms }, 12)];
}

/** Previews a new image for one graph, in a repository where each of `count` folders holds a recorded graph. */
async function previewAmong(count) {
  const folder = await recorded(graphFolder(1));
  const top = tempFolder();
  for (const name of numbered(count, 'app')) cpSync(folder, join(top, 'apps', name), { recursive: true });
  await git(top, 'init');
  await git(top, 'add', '--all');
  await git(top, 'commit', '--message', 'Add the graphs');
  writeFiles(top, { 'apps/app-0000/graph-0000.yaml': threeComponents('graph-0000', '1.3.1') });
  await git(top, 'commit', '--all', '--message', 'Upgrade one');
  const args = ['preview', '--base', 'HEAD~1', '--head', 'HEAD'];
  assert.equal((await wavegate([...args, '--fail-on', 'restart'], { cwd: top })).code, 1, 'the edit was not seen');
  return { ...wavegateCommand(...args), cwd: top };
}

export async function preview() {
  const [ms, among] = await sideBySide([await previewAmong(1), await previewAmong(200)], 11);
  return [compared('`preview`, 1 changed folder of 200', among, { name: 'a repository of 1', ms }, 2)];
}
