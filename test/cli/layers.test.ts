import assert from 'node:assert/strict';
import { join } from 'node:path';
import { ESLint } from 'eslint';
import typescript from 'typescript-eslint';
import { PROJECT } from '../support/cli.js';

describe('the linter', () => {
  // Types take half a minute to load, and these rules need none.
  const linter = new ESLint({ cwd: PROJECT, overrideConfig: typescript.configs.disableTypeChecked as any });
  const CASES: [string, string, boolean][] = [
    ['generators/graph/planted.ts', '../kube/manifest.js', true],
    ['generators/kube/planted.ts', '../graph/model.js', false],
    ['generators/workloads/multinode/planted.ts', '../pod.js', true],
    ['generators/workloads/multinode/planted.ts', '../../project/project.js', false],
    ['generators/plan/planted.ts', '../adopt/adoption.js', false],
    ['generators/base/planted.ts', '../index.js', false],
    ['generators/unlisted/planted.ts', '../base/records.js', false],
    ['generators/preview/planted.ts', '../../plugin/yaml/print.js', false],
    ['generators/preview/planted.ts', 'node:fs', false],
    ['plugin/system/planted.ts', '../../generators/rollout/assess.js', true],
    ['plugin/git/planted.ts', '../controller/pass.js', false],
  ];
  for (const [file, from, isAllowed] of CASES) {
    it(`${isAllowed ? 'lets' : 'does not let'} ${file} import ${from}`, async () => {
      const [result] = await linter.lintText(`export type { Planted } from '${from}';\n`, {
        filePath: join(PROJECT, file),
      });
      assert.deepEqual(
        result!.messages.map(({ ruleId }) => ruleId),
        isAllowed ? [] : ['no-restricted-imports'],
      );
    });
  }
});
