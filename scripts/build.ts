import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { withSharedShapes } from './shared-shapes.js';

const COMMON = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' } as const;

// Names are kept, for the stack traces of WAVEGATE_DEBUG.
const BUNDLE = {
  ...COMMON,
  format: 'cjs',
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  supported: { 'dynamic-import': false },
} as const;

// V8 would take the code cache of an earlier bundle for this one's, if they had the same length.
mkdirSync('dist', { recursive: true });
for (const name of readdirSync('dist')) if (name.endsWith('.cache')) rmSync(join('dist', name));

const COMMAND = {
  ...BUNDLE,
  entryPoints: ['plugin/main.ts'],
  alias: { '@kubernetes/client-node': './kubeconfig.cjs' },
  external: ['./kubeconfig.cjs', 'express', 'prom-client', 'simple-git'],
};

const withoutOtherCommands: Plugin = {
  name: 'without-other-commands',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\// }, ({ path, kind }) =>
      kind !== 'dynamic-import' || path === './render.js' ? null : { external: true },
    ),
};

await Promise.all([
  // Argo CD starts `render` on every commit, so it has a file with nothing else in it.
  build({ ...COMMAND, outfile: 'dist/render.cjs', plugins: [withoutOtherCommands] }),
  build({ ...COMMAND, outfile: 'dist/main.cjs' }),
  // Of the Kubernetes client, only KubeConfig is used. Alone it loads five times faster than the whole package.
  build({
    ...BUNDLE,
    stdin: { contents: "export { KubeConfig } from '@kubernetes/client-node/dist/config.js';", resolveDir: '.' },
    outfile: 'dist/kubeconfig.cjs',
  }),
  build({
    ...BUNDLE,
    entryPoints: ['plugin/launch.ts'],
    outfile: 'dist/wavegate.cjs',
    banner: { js: '#!/usr/bin/env node' },
  }),
]);
chmodSync('dist/wavegate.cjs', 0o755);
for (const file of ['dist/render.cjs', 'dist/main.cjs'])
  writeFileSync(file, withSharedShapes(readFileSync(file, 'utf8')));
execFileSync(process.execPath, ['--import=tsx', 'scripts/code-cache.ts'], { stdio: 'pipe' });

// The declarations take seconds, so the library is built only for a package.
if (process.argv.includes('--library')) {
  await build({
    ...COMMON,
    entryPoints: ['generators/index.ts'],
    outfile: 'dist/index.js',
    format: 'esm',
    packages: 'external',
  });
  rmSync('dist/types', { recursive: true, force: true });
  const compiler = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [compiler, '--project', 'tsconfig.library.json'], { stdio: ['ignore', 2, 2] });
}
