import { isDeepStrictEqual } from 'node:util';
import type { Report } from '../../base/diagnostics.js';
import { fieldsOf, visitFields, type Fields } from '../../base/records.js';
import { idsOf } from '../../graph/fingerprint.js';
import { valuesAmong } from '../../graph/launch-flags.js';
import { commandsOf, launchesAmong, textsOf } from '../../graph/launches.js';
import { workersOf, type Component, type Graph } from '../../graph/model.js';
import { RUNTIME_CONTAINER, runtimeSidecarOf } from '../../graph/sidecar-mode.js';
import type { Generation } from '../../ledger/ledger.js';
import { RANK_VARIABLE } from '../multinode/group.js';
import { LAUNCHER } from '../multinode/trtllm.js';

/** The flags without which, or with another value of which, the nodes never form one engine. */
const JOINING_FLAGS = ['--nnodes', '--distributed-executor-backend', '--data-parallel-size-local'];

/** In every pod of a workload, the containers of that name. */
function containersNamed(name: string | undefined, workload: unknown): Fields[] {
  const found: Fields[] = [];
  visitFields(workload, (field, key) => {
    if ((key === 'containers' || key === 'initContainers') && Array.isArray(field)) found.push(...field.map(fieldsOf));
  });
  return found.filter((container) => container.name === name);
}

function variablesOf(container: Fields): string[] {
  return [container.env ?? []].flat().map((variable) => String(fieldsOf(variable).name));
}

function wiringOf(container: Fields, backend: string): unknown[] {
  return launchesAmong(commandsOf(container), backend)
    .map(textsOf)
    .map((words) => [
      words.includes(LAUNCHER),
      JOINING_FLAGS.map((flag) => valuesAmong(words, (name) => name === flag)),
    ]);
}

function defectOf({ spec }: Component, frozen: unknown, fresh: unknown): string | undefined {
  const differs = (name: string | undefined, aspect: (container: Fields) => unknown): boolean =>
    !isDeepStrictEqual(containersNamed(name, frozen).map(aspect), containersNamed(name, fresh).map(aspect));
  const defines = (pattern: RegExp) => (container: Fields) =>
    variablesOf(container).filter((name) => pattern.test(name));
  if (differs(RUNTIME_CONTAINER, defines(/^DYN_NAMESPACE$/))) return "its sidecar lacks Dynamo's variables";
  if (RANK_VARIABLE.test(JSON.stringify(spec.main)) && differs('main', defines(RANK_VARIABLE)))
    return 'it lacks the rank variables that it uses';
  if (differs('main', defines(/^VLLM_DP_MASTER_IP$/))) return 'it has no Ray head';
  if (differs('main', (main) => spec.nodeCount && wiringOf(main, spec.backend ?? '')))
    return 'a launch lacks the flags that join its nodes';
  const { name, command = [] } = spec.frontendSidecar ?? {};
  const exits = command.includes('dynamo.frontend') && differs(name, ({ args }) => args);
  return exits ? 'its frontend sidecar is given -m dynamo.frontend twice' : undefined;
}

function mayHaveDefect({ spec }: Component): boolean {
  const { nodeCount, frontendSidecar, main } = spec;
  return Boolean(
    nodeCount ??
    frontendSidecar?.command ??
    runtimeSidecarOf(spec) ??
    /enable.elastic/.test(String([main.command, main.args])),
  );
}

/** A recorded generation keeps its pods, even those that an earlier release got wrong. */
export function warnOfFrozenDefects(
  graph: Graph,
  frozen: Generation,
  freeze: (id: string) => Generation,
  report: Report,
): void {
  const suspects = workersOf(graph).filter(mayHaveDefect);
  // An adopted generation has the operator's pods, and the operator's id.
  if (suspects.length === 0 || !idsOf(frozen.fingerprint).includes(frozen.id)) return;
  const fresh = freeze(frozen.id);
  for (const worker of suspects) {
    const defect = defectOf(worker, frozen.roles[worker.name]?.workload, fresh.roles[worker.name]?.workload);
    if (!defect) continue;
    report.warn(
      worker.declared.path,
      `${worker.name} may never serve as generation ${frozen.id} recorded it, since ${defect}: set spec.restart.id to a new value to roll it to corrected pods`,
    );
  }
}
