// A program written against the released types. It is compiled, and never run.
import { hash, InputError, plan, render } from '../../../generators/index.js';
import type { GraphHash, GraphPlan, Manifest, Rendered, Source } from '../../../generators/index.js';

const documents: readonly unknown[] = [];
const config = { version: 1, target: 'native', namespace: 'llm', gpuBudget: 8, onDelete: 'retain' } as const;
const source: Source = { documents, config };

render({ documents }) satisfies Rendered;
render(source, { syncer: 'argocd' }) satisfies { manifests: Manifest[]; warnings: string[] };
render(source, { syncer: 'flux' }).manifests[0] satisfies {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
};

hash(source) satisfies GraphHash[] satisfies { name: string; namespace: string; generation: string }[];

const [planned] = plan(source, source) satisfies GraphPlan[];
planned satisfies { name: string; namespace: string; verdict: string };
planned.downtime satisfies boolean | undefined;
planned.causes.map(({ field, before, after }): [string, unknown, unknown] => [field, before, after]);
planned.steps satisfies { summary: string; serving: Record<string, number>; gpus: number }[];
['install', 'unchanged', 'rescale', 'rollout', 'remove'] satisfies GraphPlan['verdict'][];

new InputError('message') satisfies Error;
