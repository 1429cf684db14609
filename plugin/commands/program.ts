import { Command } from 'commander';
import packageJson from '../../package.json' with { type: 'json' };
import { addAdoptCommands } from './adopt-commands.js';
import { addNodeCommands } from './node-commands.js';
import { addPreviewCommands } from './preview-commands.js';
import { addRecipeCommands } from './recipe-commands.js';
import { addRolloutCommands } from './rollout-commands.js';
import { addServiceCommands } from './service-commands.js';

/** Each action imports its command only when it runs, so that `render` loads no cluster, Git or server code. */
export function createProgram(): Command {
  const program = new Command('wavegate')
    .description(packageJson.description)
    .version(packageJson.version)
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  addRolloutCommands(program);
  addAdoptCommands(program);
  addPreviewCommands(program);
  addRecipeCommands(program);
  addNodeCommands(program);
  addServiceCommands(program);
  return program;
}
