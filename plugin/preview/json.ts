import { hasDifferences, type Preview } from '../../generators/preview/report.js';
import { printJson } from '../yaml/print.js';
import { previewSteps } from './steps.js';

/** Steps are given as counts by role: the ledger's own form is no part of this format. */
export function previewJson(preview: Preview): string {
  const graphs = preview.graphs.map((graph) => {
    const { plan, diffs, ...rest } = graph;
    const { lowestServing, peakGpus, rounds } = plan?.projection ?? {};
    return { ...rest, lowestServing, peakGpus, rounds, steps: previewSteps(graph), diffs };
  });
  return printJson({ ...preview, graphs, differences: hasDifferences(preview) });
}
