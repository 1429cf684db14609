import * as z from 'zod';
import { InputError, parseWith } from '../../generators/base/diagnostics.js';
import { RepositoryPath, RepositoryUrl } from '../git/names.js';
import { readText } from '../system/files.js';
import { parseDocuments } from '../yaml/parse.js';

const GeneratorConfig = z.strictObject({
  repositories: z
    .array(z.strictObject({ url: RepositoryUrl, fleet: RepositoryPath.optional() }))
    .min(1, 'list at least one repository'),
});
export type GeneratorConfig = z.infer<typeof GeneratorConfig>;

export function readGeneratorConfig(file: string): GeneratorConfig {
  const [document, extra] = parseDocuments(readText(file, {}), file);
  if (!document || extra)
    throw new InputError({ origin: { file }, message: 'must hold one document, with `repositories`' });
  return parseWith(GeneratorConfig, document.value, document.origin);
}

/** Argo CD trims the token too, so a file may end in a newline. */
export function readToken(file: string): string {
  const token = readText(file, {}).trim();
  if (token === '') throw new InputError({ origin: { file }, message: 'is empty: put the bearer token in it' });
  return token;
}
