import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { refOf, upstreamOf } from '../git/branches.js';
import { fleetNamingBranch, namedFleetFile, type FleetFlags } from '../git/fleet-history.js';
import { openRepository, resolveCommit, tipOf } from '../git/repository.js';
import { confine } from '../system/files.js';

/** The path need not be in the work tree: the change may add or delete it. */
function nearestFolder(path: string): string {
  return existsSync(`${path}/`) ? path : nearestFolder(dirname(path));
}

/** The ref of the branch that the fleet file names. The base's file counts, so a pull request cannot choose its ledger. */
export async function fleetLedgerRef(path: string, flags: FleetFlags & { base: string }): Promise<string | undefined> {
  const { git, top } = await openRepository(nearestFolder(confine(path, {})));
  const fleet = await fleetNamingBranch(git, await resolveCommit(git, flags.base), namedFleetFile(flags, top));
  if (!fleet?.branch) return undefined;
  const { branch, origin } = fleet;
  const remotes = (await git('remote')).split('\n').filter(Boolean);
  const remote =
    remotes.find((name) => flags.base.replace(/^(refs\/)?remotes\//, '').startsWith(`${name}/`)) ??
    (await upstreamOf(git, flags.base))?.remote ??
    (remotes.includes('origin') ? 'origin' : remotes[0]);
  const ref = remote ? `refs/remotes/${remote}/${branch}` : refOf(branch);
  if (await tipOf(git, ref)) return ref;
  const fetch = remote ? `run \`git fetch ${remote} ${branch}:${ref}\`, or ` : '';
  const message = `this clone lacks ${branch}, which holds the ledgers: ${fetch}give --ledger-ref ${flags.base} until \`advance\` has made it`;
  throw new InputError({ origin, path: ['branch'], message });
}
