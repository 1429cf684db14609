import { causesDisruption, hasDifferences, type Disruption } from '../../generators/preview/report.js';
import { gatherPreview, type PreviewRequest } from '../preview/gather.js';
import { previewHtml } from '../preview/html.js';
import { previewJson } from '../preview/json.js';
import { previewMarkdown } from '../preview/markdown.js';
import { previewText } from '../preview/text.js';
import { visible } from '../preview/wording.js';
import { print, say } from '../system/terminal.js';

const FORMATS = { markdown: previewMarkdown, html: previewHtml, json: previewJson, text: previewText };

export interface PreviewOptions extends PreviewRequest {
  readonly output: keyof typeof FORMATS;
  readonly exitCode?: boolean;
  readonly failOn?: Disruption;
}

/** A broken folder is part of the report, since the reviewer has to see it. It still gives exit 2. */
export async function preview(path: string, options: PreviewOptions): Promise<void> {
  const { output, exitCode, failOn } = options;
  const report = await gatherPreview(path, options);
  print(FORMATS[output](report));
  for (const warning of report.warnings) say(`warning: ${visible(warning)}`);
  for (const error of report.errors) say(`error: ${visible(error)}`);
  const disrupts = failOn !== undefined && causesDisruption(report, failOn);
  if (disrupts) say(`This change fails --fail-on ${failOn}.`);
  if (report.errors.length > 0) process.exitCode = 2;
  else if (disrupts || (exitCode && hasDifferences(report))) process.exitCode = 1;
}
