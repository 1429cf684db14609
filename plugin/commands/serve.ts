import { once } from 'node:events';
import type { Command } from 'commander';
import { readGeneratorConfig, readToken } from '../generator/config.js';
import { Mirror } from '../generator/mirror.js';
import { generatorApp } from '../generator/server.js';
import { shutdownSignal } from '../system/delay.js';
import { listen } from '../system/http.js';
import { say } from '../system/terminal.js';

interface ServeFlags {
  readonly config: string;
  readonly tokenFile: string;
  readonly listen: string;
}

async function serve(flags: ServeFlags): Promise<void> {
  const { repositories } = readGeneratorConfig(flags.config);
  readToken(flags.tokenFile);
  const stopped = once(shutdownSignal(), 'abort');
  const mirrors = repositories.map(({ url, fleet }) => new Mirror(url, fleet));
  try {
    const app = generatorApp({ mirrors, token: () => readToken(flags.tokenFile), log: say });
    const listener = await listen(app, flags.listen);
    say(`serving ${mirrors.map(({ url }) => url).join(', ')} on ${listener.url}`);
    await stopped;
    await listener.close();
  } finally {
    await Promise.all(mirrors.map((mirror) => mirror.dispose()));
  }
}

export function define(program: Command): void {
  program
    .command('serve')
    .description('run the Argo CD ApplicationSet generator')
    .requiredOption('--config <file>', 'the repositories that may be read')
    .requiredOption('--token-file <file>', 'the bearer token that requests must carry')
    .option('--listen <host:port>', 'the address to serve on', '127.0.0.1:8080')
    .action(serve);
}
