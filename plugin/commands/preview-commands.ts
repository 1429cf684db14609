import { InvalidArgumentError, Option, type Command } from 'commander';
import type { CommentOptions } from './comment.js';
import { outputOption, syncerOption } from './options.js';
import type { PreviewOptions } from './preview.js';

function requestNumber(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Give the number of the request, such as 12.');
  return Number(text);
}

export function addPreviewCommands(program: Command): void {
  program
    .command('preview')
    .description('report what merging a branch would restart, step by step')
    .argument('[path]', 'a Wavegate folder, or a folder with many below it', '.')
    .requiredOption('--base <ref>', 'the branch or commit that is merged into')
    .option('--head <ref>', 'the branch or commit that is merged', 'HEAD')
    .option('--ledger-ref <ref>', 'the branch that holds the ledger, if advance runs with --branch')
    .addOption(outputOption('markdown', 'html', 'json', 'text'))
    .addOption(syncerOption())
    .option('--exit-code', 'exit 1 if anything differs')
    .addOption(new Option('--fail-on <what>', 'exit 1 if the change causes this').choices(['restart', 'downtime']))
    .action(async (path: string, options: PreviewOptions) => (await import('./preview.js')).preview(path, options));

  program
    .command('comment')
    .description('keep one comment on a pull request or merge request up to date with a preview')
    .argument('<file>', 'the output of preview, or - for standard input')
    .addOption(new Option('--on <forge>', 'where the request is').choices(['github', 'gitlab']).makeOptionMandatory())
    .requiredOption('--number <n>', "the request's number", requestNumber)
    .option('--key <name>', 'tells this comment from other previews on the same request', '.')
    .action(async (file: string, options: CommentOptions) => (await import('./comment.js')).comment(file, options));
}
