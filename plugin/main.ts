import { CommanderError } from 'commander';
import { createProgram } from './commands/program.js';
import { sayError } from './system/terminal.js';

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
    return;
  }
  sayError(error);
  process.exitCode = 2;
}

// Node's own exit code for a crash is 1, which here means "not yet".
process.on('uncaughtException', (error) => {
  fail(error);
  process.exit();
});
const args = process.argv.slice(2);
createProgram(args[0])
  .then((program) => program.parseAsync(args, { from: 'user' }))
  .catch(fail);
