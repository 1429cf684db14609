import { InvalidArgumentError, Option, type Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { sha256 } from '../../generators/base/digest.js';
import { keepComment, THREADS } from '../preview/forges.js';
import { COMMENT_LIMIT } from '../preview/markdown.js';
import { readStandardInput, readText } from '../system/files.js';
import { say } from '../system/terminal.js';

interface CommentOptions {
  readonly on: keyof typeof THREADS;
  readonly number: number;
  readonly key: string;
}

/** An earlier push's report must not stay up as if it still held. */
const NO_REPORT = "## Wavegate: no preview\n\nThe latest push could not be previewed. The job's log says why.\n";

async function comment(file: string, { on, number, key }: CommentOptions): Promise<void> {
  const report = file === '-' ? readStandardInput() : readText(file, {});
  const marker = `<!-- wavegate-preview ${sha256(key).slice(0, 12)} -->`;
  const body = `${marker}\n\n${report.trim() ? report : NO_REPORT}`;
  if (body.length > COMMENT_LIMIT) {
    throw new InputError({
      origin: { file },
      message: 'too long for a comment: give the output of `preview -o markdown`',
    });
  }
  say(`${await keepComment(THREADS[on](number), marker, body)} the comment on #${number}`);
}

function requestNumber(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Give the number of the request, such as 12.');
  return Number(text);
}

export function define(program: Command): void {
  program
    .command('comment')
    .description('keep one comment on a pull request or merge request up to date with a preview')
    .argument('<file>', 'the output of preview, or - for standard input')
    .addOption(new Option('--on <forge>', 'where the request is').choices(['github', 'gitlab']).makeOptionMandatory())
    .requiredOption('--number <n>', "the request's number", requestNumber)
    .option('--key <name>', 'tells this comment from other previews on the same request', '.')
    .action(comment);
}
