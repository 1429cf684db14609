import { jsonOf } from '../cli/released/cases.js';
import { shapeFacts } from '../cli/released/facts.js';
import { decode } from './harness/graph-source.js';

/** The facts of what a built checkout prints for `status -o json`, on a stage. */
export async function statusFacts(checkout, s) {
  const facts: string[] = [];
  async function note(moment, test) {
    const options = { cwd: s.repository.clone, env: { KUBECONFIG: s.world.plane.kubeconfig }, exits: [0, 1] };
    const status = await s.until(`the status of a ${moment} graph`, async () => {
      const found = await jsonOf(checkout, ['status', s.path, '--remote'], options);
      return test(found.graphs[0]) && found;
    });
    facts.push(...shapeFacts(status).map((fact) => `${moment} ${fact}`));
  }
  await s.deploy(decode('a', { replicas: 1 }));
  await note('done', ({ state }) => state === 'done');
  await s.edit(decode('broken', { replicas: 1 }));
  await note('waiting', ({ reason, phase }) => reason === 'PodsFailing' && phase === 'surge');
  return facts;
}
