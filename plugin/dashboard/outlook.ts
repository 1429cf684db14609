import { planGraph, type RolloutPlan } from '../../generators/plan/plan-graph.js';
import { Secrets, withSecretsHidden } from '../../generators/preview/secrets.js';
import type { ProjectGraph } from '../../generators/project/project.js';
import type { Located } from './board.js';

/** What lies ahead of a graph, and the secret values that its folder holds. */
export interface Outlook {
  readonly plan?: RolloutPlan;
  readonly secrets: Secrets;
}

const outlooks = new WeakMap<ProjectGraph, Outlook>();

function project({ project: folder, graph }: Located): Outlook {
  const { config, chart, documents } = folder.source;
  const content = [config, chart?.values, documents.map(({ manifest }) => manifest)];
  const [plan] = withSecretsHidden([planGraph(folder, graph)], { ...folder, graphs: [graph] }, content);
  const secrets = new Secrets();
  secrets.learn([content, graph.ledger?.generations.map(({ source }) => source)]);
  return { plan, secrets };
}

/** It rests on Git alone, so it lasts for as long as the loaded graph does. */
export function outlookOf(located: Located | undefined): Outlook {
  if (!located) return { secrets: new Secrets() };
  const outlook = outlooks.get(located.graph) ?? project(located);
  outlooks.set(located.graph, outlook);
  return outlook;
}
