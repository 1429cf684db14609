import { Option, type Command } from 'commander';
import { causesDisruption, hasDifferences, type Disruption } from '../../generators/preview/report.js';
import { gatherPreview, type PreviewRequest } from '../preview/gather.js';
import { previewHtml } from '../preview/html.js';
import { previewJson } from '../preview/json.js';
import { fleetLedgerRef } from '../preview/ledger-ref.js';
import { previewMarkdown } from '../preview/markdown.js';
import { previewText } from '../preview/text.js';
import { visible } from '../preview/wording.js';
import { print, say } from '../system/terminal.js';
import { fleetOption, outputOption, syncerOption } from './options.js';

const FORMATS = { markdown: previewMarkdown, html: previewHtml, json: previewJson, text: previewText };

interface PreviewOptions extends PreviewRequest {
  readonly output: keyof typeof FORMATS;
  readonly fleet?: string;
  readonly exitCode?: boolean;
  readonly failOn?: Disruption;
}

/** A broken folder is part of the report, since the reviewer has to see it. It still gives exit 2. */
async function preview(path: string, options: PreviewOptions): Promise<void> {
  const { output, exitCode, failOn } = options;
  const ledgerRef = options.ledgerRef ?? (await fleetLedgerRef(path, options));
  const report = await gatherPreview(path, { ...options, ledgerRef });
  print(FORMATS[output](report));
  for (const warning of report.warnings) say(`warning: ${visible(warning)}`);
  for (const error of report.errors) say(`error: ${visible(error)}`);
  const disrupts = failOn !== undefined && causesDisruption(report, failOn);
  if (disrupts) say(`This change fails --fail-on ${failOn}.`);
  if (report.errors.length > 0) process.exitCode = 2;
  else if (disrupts || (exitCode && hasDifferences(report))) process.exitCode = 1;
}

export function define(program: Command): void {
  program
    .command('preview')
    .description('report what merging a branch would restart, step by step')
    .argument('[path]', 'a Wavegate folder, or a folder with many below it', '.')
    .requiredOption('--base <ref>', 'the branch or commit that is merged into')
    .option('--head <ref>', 'the branch or commit that is merged', 'HEAD')
    .option(
      '--ledger-ref <ref>',
      'the branch that holds the ledger, if advance runs with --branch (default: `branch` in the fleet file)',
    )
    .addOption(fleetOption())
    .addOption(outputOption('markdown', 'html', 'json', 'text'))
    .addOption(syncerOption())
    .option('--exit-code', 'exit 1 if anything differs')
    .addOption(new Option('--fail-on <what>', 'exit 1 if the change causes this').choices(['restart', 'downtime']))
    .action(preview);
}
