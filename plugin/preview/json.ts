import type { Phase } from '../../generators/ledger/ledger.js';
import { hasDifferences, type GraphPreview, type Preview } from '../../generators/preview/report.js';
import { oldAndNewCounts, roleNamesOf } from '../reports/step-table.js';
import { printJson } from '../yaml/print.js';

interface RoleCounts {
  readonly old: number;
  readonly new: number;
  /** Just after the step is applied. */
  readonly serving?: number;
}

interface StepView {
  /** Step 0 is the ledger as it stands. */
  readonly step: number;
  readonly phase: Phase | 'now';
  readonly gpus?: number;
  readonly roles: Readonly<Record<string, RoleCounts>>;
}

function previewSteps({ plan }: GraphPreview): StepView[] {
  if (!plan?.projection) return [];
  const { from, generation, projection } = plan;
  const names = roleNamesOf(plan);
  const now = { state: from, serving: undefined, gpus: undefined };
  return [now, ...projection.steps].map(({ state, serving, gpus }, step) => {
    const roles = names.map((role): [string, RoleCounts] => {
      const { old, fresh } = oldAndNewCounts(state, role, generation);
      return [role, { old, new: fresh, serving: serving && (serving[role] ?? 0) }];
    });
    return { step, phase: step === 0 ? 'now' : state.phase, gpus, roles: Object.fromEntries(roles) };
  });
}

/** Steps are given as counts by role: the ledger's own form is no part of this format. */
export function previewJson(preview: Preview): string {
  const graphs = preview.graphs.map((graph) => {
    const { plan, diffs, ...rest } = graph;
    const { lowestServing, rounds } = plan?.projection ?? {};
    const { holds, soakSeconds, routable } = plan ?? {};
    return {
      ...rest,
      lowestServing,
      rounds,
      soakSeconds,
      routable,
      steps: previewSteps(graph),
      holds,
      diffs,
    };
  });
  return printJson({ ...preview, graphs, differences: hasDifferences(preview) });
}
