import { gpusPerNode } from '../../graph/claimed-gpus.js';
import { launchesAmong } from '../../graph/launches.js';
import { hasGate } from '../../graph/runtime-version.js';
import { isStockEngine } from '../../graph/sidecar-mode.js';
import type { PlacedComponent } from '../context.js';
import { isEditable, wordsOf, workerCommandsOf } from './command-line.js';
import { flagsOfLaunches, joinsItself, layoutsOf, SIZE_FLAGS, sizeIn, vllmValues } from './vllm-layout.js';

const OWN_FLAGS =
  'give the leader and worker roles a podTemplate each, and write the flags with $(DYNAMO_RANK) and $(DYNAMO_LEADER_ADDRESS)';
const KNOWS_ITS_RANK = /--node.rank|\b(LWS|GROVE)_|DYNAMO_RANK/;

function isWiredHere({ spec }: PlacedComponent): boolean {
  return spec.nodeCount !== undefined && !spec.follower;
}

/** Why the nodes of a multinode worker certainly cannot be joined as the source has them. */
export function launchFaultOf(worker: PlacedComponent): string | undefined {
  const { name, spec, graph } = worker;
  const { backend, main } = spec;
  if (!isWiredHere(worker)) return undefined;
  if (isStockEngine(spec))
    return `in sidecar mode no launch flags are added to join the nodes of ${name}: ${OWN_FLAGS}`;
  // On the dcd target it is the controller that adds flags.
  if (graph.target === 'dcd' || (backend !== 'vllm' && backend !== 'sglang')) return undefined;
  const layouts = backend === 'vllm' ? layoutsOf(worker).length : 1;
  if (layouts > 1) {
    return `the script of ${name} may start vLLM with sizes that need different launch flags: leave it one set of sizes, or ${OWN_FLAGS}`;
  }
  const launches = launchesAmong(workerCommandsOf(worker), backend);
  const text = wordsOf(main)
    .join('\n')
    .replace(/^\s*#.*/gm, '');
  const isHidden =
    launches.length === 0 ? new RegExp(String.raw`-m\s+dynamo\.${backend}`).test(text) : !launches.every(isEditable);
  if (layouts === 0 || !isHidden || KNOWS_ITS_RANK.test(text)) return undefined;
  return `the script of ${name} does not run dynamo.${backend} where launch flags can be added: write "python3 -m dynamo.${backend}" as a command of the script, or ${OWN_FLAGS}`;
}

function vllmDoubtOf(worker: PlacedComponent): string | undefined {
  const { name, spec, graph } = worker;
  const commands = workerCommandsOf(worker);
  if (joinsItself(commands)) return undefined;
  const launches = flagsOfLaunches(commands);
  const unread = SIZE_FLAGS.find((flag) => launches.some((flags) => sizeIn(flags, flag) === undefined));
  if (unread) {
    return `the launch flags of ${name} take ${unread} for 1, since the source does not tell its value: write a number, or a variable that env or the script sets to one`;
  }
  const gpus = gpusPerNode(worker);
  const unwired = `no launch flags are added to join the nodes of ${name}, since`;
  const [layout] = layoutsOf(worker);
  if (!layout && gpus === 0 && spec.main.resources?.claims) {
    if (graph.target === 'dcd') return undefined;
    return `${unwired} the source does not tell how many GPUs it claims: add the ResourceClaimTemplate to it, with a count of a GPU class`;
  }
  if (!layout) {
    return `${unwired} its parallel sizes fit the GPUs of one pod: give both, as in "--tensor-parallel-size 16" and a GPU limit of 8`;
  }
  const [flags = []] = launches;
  const plain = wordsOf(spec.main).join(' ').replace(/\s+/g, ' ');
  const respelt = SIZE_FLAGS.find(
    (flag) => vllmValues(flags, flag) && !plain.includes(`${flag} ${sizeIn(flags, flag)}`),
  );
  if (respelt && graph.target === 'dcd' && !hasGate(spec.runtimeVersion, 'vllmSpellings')) {
    return `an operator before 1.6 misreads the sizes of ${name}: write "${respelt} ${sizeIn(flags, respelt)}"`;
  }
  const needed = SIZE_FLAGS.reduce((product, flag) => product * (sizeIn(flags, flag) ?? 1), 1);
  const held = gpus * (spec.nodeCount ?? 1);
  return gpus > 0 && needed > held
    ? `the parallel sizes of ${name} need ${needed} GPUs, and its nodes have ${held}: lower a size, or raise nodeCount`
    : undefined;
}

/** Why its nodes will probably not start as one engine. A script that cannot be seen from here may still join them. */
export function launchDoubtOf(worker: PlacedComponent): string | undefined {
  const { backend } = worker.spec;
  if (!isWiredHere(worker) || backend === 'trtllm' || launchFaultOf(worker)) return undefined;
  const unwired = `no launch flags are added to join the nodes of ${worker.name}, since`;
  if (!backend) return `${unwired} its backend is unknown: set spec.backendFramework`;
  const doubt = backend === 'vllm' ? vllmDoubtOf(worker) : undefined;
  const launches = launchesAmong(workerCommandsOf(worker), backend);
  if (doubt || (launches.length > 0 && launches.every(isEditable))) return doubt;
  return `${unwired} its command has no "python3 -m dynamo.${backend}" to add flags to: write that, or ${OWN_FLAGS}`;
}
