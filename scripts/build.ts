import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { build, type Plugin } from 'esbuild';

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

// The cache serves only files that are loaded after the call. Node 20 has none, and a folder that is read-only gets none.
const LAUNCHER = `#!/usr/bin/env node
require('node:module').enableCompileCache?.();
require('./main.cjs');
`;

/** Most graphs have no script to read, so the shell parser is a file of its own, loaded by its first call. */
const LAZY_SHELL_PARSER: Plugin = {
  name: 'lazy-shell-parser',
  setup(bundler) {
    const contents = ['parse', 'forEachChild']
      .map((name) => `export const ${name} = (...all) => require('./shell-parser.cjs').${name}(...all);`)
      .join('\n');
    bundler.onResolve({ filter: /^unbash$/ }, ({ path }) => ({ path, namespace: 'lazy' }));
    bundler.onLoad({ filter: /^/, namespace: 'lazy' }, () => ({ contents }));
  },
};

await Promise.all([
  build({
    ...BUNDLE,
    entryPoints: ['plugin/main.ts'],
    outfile: 'dist/main.cjs',
    alias: {
      '@kubernetes/client-node': './kubeconfig.cjs',
      // Its build for Node looks up LOG_TOKENS for each token, which is slow, and prints the input if that is set.
      yaml: './node_modules/yaml/browser/index.js',
    },
    plugins: [LAZY_SHELL_PARSER],
    external: ['./kubeconfig.cjs', './shell-parser.cjs', 'express', 'prom-client', 'simple-git', 'undici'],
  }),
  build({ ...BUNDLE, entryPoints: ['unbash'], outfile: 'dist/shell-parser.cjs' }),
  // Of the Kubernetes client, only KubeConfig is used. Alone it loads five times faster than the whole package.
  build({
    ...BUNDLE,
    // Node's own copy, which one of its dependencies asks for, prints a warning.
    alias: { punycode: 'punycode/punycode.js' },
    stdin: { contents: "export { KubeConfig } from '@kubernetes/client-node/dist/config.js';", resolveDir: '.' },
    outfile: 'dist/kubeconfig.cjs',
  }),
]);
writeFileSync('dist/wavegate.cjs', LAUNCHER, { mode: 0o755 });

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
