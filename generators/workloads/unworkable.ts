import type { FieldPath, Report } from '../base/diagnostics.js';
import { fieldsOf } from '../base/records.js';
import { workersOf, type ComponentSpec, type Graph } from '../graph/model.js';
import type { Generation } from '../ledger/ledger.js';
import type { PlacedComponent } from './context.js';
import { POD_INDEX_LABEL } from './grove.js';
import { wordsOf } from './multinode/command-line.js';
import { launchFaultOf } from './multinode/launch-faults.js';

/** The variables of a worker's main container that read a label which only Grove gives. */
export function emptyIndexVariablesOf({ spec, graph }: PlacedComponent): string[] {
  if (graph.target === 'grove' || spec.labels?.[POD_INDEX_LABEL] !== undefined) return [];
  const readsIndex = (value: unknown): boolean =>
    String(fieldsOf(fieldsOf(value).fieldRef).fieldPath).includes(POD_INDEX_LABEL);
  return Object.entries(spec.main.env ?? {}).flatMap(([name, value]) => (readsIndex(value) ? name : []));
}

export function emptyIndexMessage(variable: string, { graph }: PlacedComponent): string {
  return `${variable} would be empty, since pods on the ${graph.target} target have no label ${POD_INDEX_LABEL}: set target: grove, or do without it`;
}

/** One that the command uses, and gives no default. */
export function neededIndexVariableOf(worker: PlacedComponent): string | undefined {
  const text = wordsOf(worker.spec.main).join('\n');
  const uses = [...text.matchAll(/\$[{(]?(\w+)(:?[-=][^}])?/g)];
  return emptyIndexVariablesOf(worker).find((name) => uses.some(([, used, fallback]) => used === name && !fallback));
}

function indexFaultOf(worker: PlacedComponent): string | undefined {
  const variable = neededIndexVariableOf(worker);
  return variable && emptyIndexMessage(variable, worker);
}

/**
 * Refuses workers whose pods could not serve. Release 0.1.0 rendered them, and they may have found a way, so a worker
 * that is recorded with the same fault gets a warning: an upgrade must not keep its next fix from landing.
 */
export function checkWorkable(graph: Graph, recorded: readonly Generation[], report: Report): void {
  for (const component of workersOf(graph)) {
    const worker = { ...component, graph: graph.settings };
    const earlier = recorded.flatMap(({ source, target }) => {
      const spec = fieldsOf(source.workers)[worker.name] as ComponentSpec | undefined;
      return spec?.main ? [{ ...worker, spec, graph: { ...worker.graph, target } }] : [];
    });
    const check = (path: FieldPath, faultOf: (each: PlacedComponent) => string | undefined): void => {
      const fault = faultOf(worker);
      if (fault) report[earlier.some(faultOf) ? 'warn' : 'error'](path, fault);
    };
    check(worker.declared.mainPath, launchFaultOf);
    check([...worker.declared.mainPath, 'env'], indexFaultOf);
  }
}
