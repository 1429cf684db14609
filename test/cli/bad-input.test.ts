import assert from 'node:assert/strict';
import { tempFolder, wavegate } from '../support/cli.js';
import { SURGE } from '../support/graphs.js';

describe('a bad graph', () => {
  it('gives exit 2, no output, and every fault with its file, line and field', async () => {
    const graph = (name, lines) =>
      `apiVersion: nvidia.com/v1alpha1\nkind: DynamoGraphDeployment\nmetadata:\n  name: ${name}\nspec:\n  services:\n    Worker:\n` +
      `      componentType: worker\n      extraPodSpec: {mainContainer: {image: "r:1.4.0"}}\n${lines}`;
    const cwd = tempFolder({
      'a.yaml': graph('a', `      replicas: many\n      annotations:\n        ${SURGE}: lots\n`),
      'b.yaml': graph('b'.repeat(50), ''),
      'c.yaml': graph('c', '').replace('v1alpha1', 'v3'),
    });
    const { code, stdout, stderr } = await wavegate(['render'], { cwd });
    assert.deepEqual({ code, stdout }, { code: 2, stdout: '' });
    assert.match(stderr, /a.yaml:10: spec.services.Worker.replicas: /);
    assert.match(stderr, /a.yaml:12: spec.services.Worker.annotations\[.*max-surge"\]: "lots" is not a budget/);
    assert.match(stderr, /b.yaml:7: spec.services.Worker: .*3 characters too long/);
    assert.match(stderr, /c.yaml:1: apiVersion: /);
  });
});
