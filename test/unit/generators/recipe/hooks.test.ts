import assert from 'node:assert/strict';
import { causesDisruption } from '../../../../generators/preview/report.js';
import { stackCallouts } from '../../../../generators/preview/stack-callouts.js';
import { load, render } from '../../../support/recipes.js';

describe("a recipe's hook Job", () => {
  function jobOf(hook, { image = 'a', version = 'v1.0.0' } = {}) {
    const text = `apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate, annotations: {helm.sh/hook: "${hook}"}}
spec: {ttlSecondsAfterFinished: 60, template: {spec: {containers: [{name: main, image: ${image}}]}}}`;
    const output = render({
      refs: [{ name: 'cert-manager', version, manifestFiles: ['job.yaml'] }],
      files: { 'job.yaml': text },
    });
    return output.manifests.find(({ metadata }) => metadata.name.startsWith('migrate'));
  }

  it('runs again, under a new name, when it changes or its component is upgraded', () => {
    const jobs = [{}, {}, { image: 'b' }, { version: 'v1.1.0' }].map((edit) =>
      jobOf('post-install,post-upgrade', edit),
    );
    assert.equal(new Set(jobs.map(({ metadata }) => metadata.name)).size, 3);
    assert.match(jobs[0].metadata.name, /^migrate-[0-9a-f]{8}$/);
    assert.equal(jobs[0].spec.ttlSecondsAfterFinished, undefined);
  });

  it('does not run on an upgrade if it is for the install, nor at all if it is for a deletion', () => {
    assert.deepEqual(jobOf('post-install', { version: 'v1.1.0' }), jobOf('post-install'));
    assert.equal(jobOf('pre-delete'), undefined);
  });
});

describe("the removal of a recipe's operator", () => {
  const without = (...names): any => ({
    graphs: [],
    passthrough: [],
    gateTaints: [],
    recipe: load({ flags: { set: names.map((name) => `${name}:enabled=false`) } }),
  });
  const [operator, tuning] = ['nodewright-operator', 'nodewright-customizations'];
  const orderOf = (before, after) => stackCallouts('stack', before, after).filter(({ kind }) => kind === 'order');

  it('is called out if its resources go in the same change', () => {
    const callouts = orderOf(without(), without(operator, tuning));
    assert.deepEqual(
      callouts.map(({ subject, details }) => [subject, details]),
      [[`stack: ${operator}`, [tuning]]],
    );
    assert.ok(causesDisruption({ graphs: [], callouts } as any, 'restart'));
  });

  it('is not if they went first', () => {
    assert.deepEqual(
      [...orderOf(without(), without(tuning)), ...orderOf(without(tuning), without(operator, tuning))],
      [],
    );
  });
});
