import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { PROJECT, start, tempFolder } from './cli.js';

/** Only root can become the image's user. Anyone else runs these tests as themselves, on the same read-only folders. */
const USER = process.getuid?.() === 0 ? { uid: 999, gid: 999 } : {};

const locked: string[] = [];
// Before the temporary folders are removed.
process.prependListener('exit', () => locked.length > 0 && execFileSync('chmod', ['-R', 'u+w', ...locked]));

function readOnly(folder) {
  chmodSync(dirname(folder), 0o711);
  execFileSync('chmod', ['-R', 'a-w,a+rX', folder]);
  locked.push(folder);
  return folder;
}

const pathOf = (program) =>
  process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync)!;

/** Stands in for the image: the files that the Dockerfile copies, with no development dependency within reach. */
function layOutImage() {
  const image = tempFolder();
  const { packages } = JSON.parse(readFileSync(join(PROJECT, 'package-lock.json'), 'utf8'));
  const needed = Object.keys(packages).filter((path) => path && !packages[path].dev && existsSync(join(PROJECT, path)));
  const filter = (path) => !/\.(map|ts|md)$/.test(path);
  for (const path of ['dist', ...needed])
    cpSync(join(PROJECT, path), join(image, path), { recursive: true, dereference: true, filter });
  mkdirSync(join(image, 'bin'));
  symlinkSync('../dist/wavegate.cjs', join(image, 'bin/wavegate'));
  // Copies, since another user may have no way into the folders that hold them.
  for (const program of ['kustomize', 'helm'])
    cpSync(pathOf(program), join(image, 'bin', program), { dereference: true });
  cpSync(process.execPath, join(image, 'bin/node'));
  // A Node that is not one file, such as conda's, finds its libraries relative to itself.
  for (const library of (process.report.getReport() as any).sharedObjects) {
    if (library.includes('/bin/../lib/')) cpSync(realpathSync(library), join(image, 'lib', basename(library)));
  }
  return readOnly(image);
}

let image;

/** Starts a command as the image would, where `tmp` is all that it can write. */
export function startInImage([program, ...args], { env = {}, tmp = tempFolder(), mounted = [], cwd }: any = {}) {
  image ??= layOutImage();
  mounted.forEach(readOnly);
  chmodSync(tmp, 0o777);
  const PATH = [join(image, 'bin'), process.env.PATH].join(delimiter);
  return start(program, args, { ...USER, cwd: cwd ?? image, env: { PATH, HOME: tmp, TMPDIR: tmp, ...env } });
}
