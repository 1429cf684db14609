import { once } from 'node:events';
import { readGeneratorConfig, readToken } from '../generator/config.js';
import { Mirror } from '../generator/mirror.js';
import { generatorApp } from '../generator/server.js';
import { listen } from '../system/http.js';
import { shutdownSignal } from '../system/shutdown.js';
import { say } from '../system/terminal.js';

export interface ServeFlags {
  readonly config: string;
  readonly tokenFile: string;
  readonly listen: string;
}

export async function serve(flags: ServeFlags): Promise<void> {
  const { repositories } = readGeneratorConfig(flags.config);
  readToken(flags.tokenFile);
  const stopped = once(shutdownSignal(), 'abort');
  const mirrors = repositories.map(({ url }) => new Mirror(url));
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
