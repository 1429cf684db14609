import { basename, dirname } from 'node:path';
import * as z from 'zod';
import type { Diagnostic } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { ledgerFolderName, STATE_FILE } from '../../generators/ledger/ledger-files.js';
import type { LoadedProject } from '../folder/load-project.js';
import { parseDocuments } from '../yaml/parse.js';
import { entriesOf, gitIn } from './git.js';

const Counts = z.object({
  generations: z.array(z.object({ roles: z.record(z.string(), z.object({ replicas: z.number() })) })),
});

/** A ledger that `advance` removed had no replicas left. */
function hasWorkers(state: string): boolean {
  const generations = Counts.safeParse(parseDocuments(state, STATE_FILE)[0]?.value).data?.generations ?? [];
  return generations.some(({ roles }) => Object.values(roles).some(({ replicas }) => replicas > 0));
}

/** The graphs that look like first installs only because their ledgers were deleted. Outside a repository, none. */
export async function lostLedgers({ graphs, ledgerDir }: LoadedProject): Promise<Diagnostic[]> {
  const unrecorded = graphs.filter(({ source, ledger }) => !ledger && source?.target !== 'operator');
  if (unrecorded.length === 0) return [];
  const [git, ledgers] = [gitIn(dirname(ledgerDir)), basename(ledgerDir)];
  const written = ['--no-renames', '--diff-filter=AM', '--relative'];
  const listing = git('log', ...written, '--format=', '--name-only', '-z', '--', `:(literal)${ledgers}`);
  const known = new Set(entriesOf(await listing.catch(() => '')));
  const faults: Diagnostic[] = [];
  for (const graph of unrecorded) {
    const folder = `${ledgers}/${ledgerFolderName(graph)}`;
    const file = `${folder}/${STATE_FILE}`;
    if (!known.has(file)) continue;
    const commit = await git('log', ...written, '--format=%h', '--no-patch', '--max-count=1', '--', file);
    if (
      !(await git('show', `${commit}:./${file}`)
        .then(hasWorkers)
        .catch(() => true))
    )
      continue;
    faults.push({
      origin: { file: graph.source?.origin.file ?? folder },
      message:
        `graph ${namespacedName(graph)} is no first install: its ledger was deleted, and its workers may still run. ` +
        `Run \`git restore --source=${commit} ${folder}\` in its folder, or \`wavegate adopt\`. If nothing runs, \`wavegate init\` records it anew`,
    });
  }
  return faults;
}
