import { Command } from 'commander';
import packageJson from '../../package.json' with { type: 'json' };

/** In the order of --help. `resume` is defined beside `pause`, and `abort` and `retry` beside `promote`. */
const COMMANDS = new Map<string, () => Promise<{ define(program: Command): void }>>([
  ['init', () => import('./init.js')],
  ['render', () => import('./render.js')],
  ['hash', () => import('./hash.js')],
  ['plan', () => import('./plan.js')],
  ['advance', () => import('./advance.js')],
  ['status', () => import('./status.js')],
  ['dashboard', () => import('./dashboard.js')],
  ['history', () => import('./history.js')],
  ['pause', () => import('./pause.js')],
  ['promote', () => import('./promote.js')],
  ['retire', () => import('./retire.js')],
  ['adopt', () => import('./adopt.js')],
  ['preview', () => import('./preview.js')],
  ['comment', () => import('./comment.js')],
  ['recipe', () => import('./recipe.js')],
  ['gate', () => import('./gate.js')],
  ['nodes', () => import('./nodes.js')],
  ['serve', () => import('./serve.js')],
  ['install', () => import('./install.js')],
]);

/** Given a command's name it loads that alone, so that `render` starts no cluster, Git or server code. */
export async function createProgram(name = ''): Promise<Command> {
  const program = new Command('wavegate')
    .description(packageJson.description)
    .version(packageJson.version)
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  const named = COMMANDS.get(name);
  for (const load of named ? [named] : COMMANDS.values()) (await load()).define(program);
  return program;
}
