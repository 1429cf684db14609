import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { install, TOOLS } from '../../support/programs.js';

export const CURRENT = '1.6.1';
export const PREVIOUS = '1.5.1';

const folderOf = (release) => join(TOOLS, `dynamo-${release}`);
const markOf = (release) => join(folderOf(release), 'installed');

/** An image's tag is a release, with anything after a hyphen. */
export const releaseOf = (tag) => tag.split('-')[0];

/** What stands in for an image: the folder that has its `python3`. */
export const programsOf = (tag) => join(folderOf(releaseOf(tag)), 'bin');

/** Never those on PATH, where a version manager may have a `python3.10` that does not run. */
const [PYTHON, UV] = [join(TOOLS, 'bin/python3.10'), join(TOOLS, 'bin/uv')];

const uv = (...args) => execFileSync(UV, ['--quiet', ...args], { stdio: ['ignore', 2, 2] });

export function installDynamo() {
  for (const release of [CURRENT, PREVIOUS].filter((each) => !existsSync(markOf(each)))) {
    // On a later Python, Dynamo has a dependency that is not on PyPI.
    if (![PYTHON, UV].every(existsSync)) install(['python=3.10', 'uv'], ['python3.10', 'uv']);
    console.error(`Installing ai-dynamo ${release} from PyPI into .tools/`);
    uv('venv', '--clear', '--python', PYTHON, folderOf(release));
    uv('pip', 'install', '--python', folderOf(release), `ai-dynamo==${release}`);
    writeFileSync(markOf(release), '');
  }
}
