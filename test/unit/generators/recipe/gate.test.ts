import assert from 'node:assert/strict';
import { formatTaint, parseTaint, tolerates } from '../../../../generators/kube/taint.js';
import {
  assertRefused,
  exampleText,
  find,
  load,
  render,
  TAINT_PATH,
  TUNING_FILE,
  tuningText,
  valuesOf,
  warningsOf,
  waveOf,
} from '../../../support/recipes.js';

const NEW = 'nodewright.nvidia.com=runtime-required:NoSchedule';
const LEGACY = 'skyhook.nvidia.com=runtime-required:NoSchedule';
const CUSTOM = 'tuning=pending:NoSchedule';
const BAD = 'foo bar=true:NoSchedule';
const OPERATOR = 'nodewright-operator';

const taintsOf = (setup) => load(setup).gateTaints.map(formatTaint);
const jobOf = (setup) => find(render(setup), 'Job');
const argsOf = (setup) => jobOf(setup).spec.template.spec.containers[0].args;
const taintValues = (runtimeRequiredTaint) => ({ controllerManager: { manager: { env: { runtimeRequiredTaint } } } });
const tunedBy = (spec, options?) => ({ [TUNING_FILE]: tuningText(spec, options) });
const pinned = (version) => [{ name: OPERATOR, version }];

describe('the taint gate at render time', () => {
  it('G10: a configured taint and the legacy one gate, and the operator gets the former', () => {
    for (const setup of [
      { flags: { workloadGate: CUSTOM }, recipe: { workloadGate: NEW } },
      { flags: { set: [`skyhook:${TAINT_PATH}=${CUSTOM}`] } },
      { refs: [{ name: OPERATOR, overrides: taintValues(CUSTOM) }] },
    ]) {
      assert.deepEqual(taintsOf(setup), [CUSTOM, LEGACY]);
      assert.equal(valuesOf(setup, OPERATOR).controllerManager.manager.env.runtimeRequiredTaint, CUSTOM);
      assert.ok(argsOf(setup).includes(`--workload-gate=${CUSTOM}`));
    }
    assert.deepEqual(taintsOf({ flags: { workloadGate: LEGACY } }), [LEGACY]);
  });

  it('G11: with no value both default taints gate, whatever the pin', () => {
    for (const version of ['v0.17.1', '0.18.0']) assert.deepEqual(taintsOf({ refs: pinned(version) }), [NEW, LEGACY]);
  });

  it('V3: refuses an invalid --workload-gate or workloadGate', () => {
    assertRefused({ flags: { workloadGate: BAD } }, /^--workload-gate: "foo bar=true:NoSchedule" is not a taint/);
    assertRefused({ recipe: { workloadGate: BAD } }, /wavegate\.yaml:\d+: recipe\.workloadGate: .* is not a taint/);
  });

  it('V4: refuses the same from --set, an alias, overrides or a values file, and says which', () => {
    for (const key of [OPERATOR, 'nodewright', 'skyhook-operator']) {
      assertRefused({ flags: { set: [`${key}:${TAINT_PATH}=${BAD}`] } }, /^--set: .* is not a taint/);
    }
    assertRefused(
      { refs: [{ name: OPERATOR, overrides: taintValues(BAD) }] },
      /last\.yaml:\d+: .*overrides\.controllerManager.* is not a taint/,
    );
    const files = { [`components/${OPERATOR}/values.yaml`]: JSON.stringify(taintValues(BAD)) };
    assertRefused(
      { files },
      /values\.yaml:1: controllerManager\.manager\.env\.runtimeRequiredTaint: .* is not a taint/,
    );
    assertRefused({ files, flags: { set: ['tuning:enabled=false'] } }, /is not a taint/);
  });

  it('V10: refuses a taint that is empty or not text', () => {
    assertRefused({ flags: { set: [`${OPERATOR}:${TAINT_PATH}=true`] } }, /true is not a taint/);
    assertRefused({ flags: { set: [`${OPERATOR}:${TAINT_PATH}.key=a`] } }, /is not a taint/);
    assertRefused({ flags: { workloadGate: '' } }, /"" is not a taint/);
    for (const value of ['', null])
      assertRefused({ refs: [{ name: OPERATOR, overrides: taintValues(value) }] }, /is not a taint/);
  });

  it("V11: warns of a key that cannot go in the operator's annotation", () => {
    const taint = 'example.com/gate=true:NoSchedule';
    assert.match(warningsOf({ flags: { workloadGate: taint } }), /node annotation/);
    assert.match(warningsOf({ flags: { set: [`${OPERATOR}:${TAINT_PATH}=${taint}`] } }), /node annotation/);
  });

  it('V12: a good --workload-gate replaces a bad --set, with a warning', () => {
    const setup = { flags: { workloadGate: CUSTOM, set: [`${OPERATOR}:${TAINT_PATH}=${BAD}`] } };
    assert.deepEqual(taintsOf(setup), [CUSTOM, LEGACY]);
    assert.match(warningsOf(setup), /is not a taint.*the workload gate replaces it/);
  });

  it('X8: refuses to render a Node', () => {
    assertRefused(
      { files: { [TUNING_FILE]: 'apiVersion: v1\nkind: Node\nmetadata: {name: gpu-1}' } },
      /cannot hold a Node/,
    );
  });

  it('X9: warns when tuning selects on a label that is set only behind the gate', () => {
    for (const label of ['nvidia.com/gpu.present', 'feature.node.kubernetes.io/pci-10de.present']) {
      assert.match(
        warningsOf({ recipe: { acceleratedNodeSelector: { [label]: 'true' } } }),
        /sets only after the gate/,
      );
    }
  });

  it('lets the pin pick the kind', () => {
    const kindFor = (version, kind) => {
      const output = render({ refs: pinned(version), files: tunedBy({}, { kind }) });
      return ['Skyhook', 'NodeWright'].flatMap((each) => find(output, each)?.apiVersion ?? []).join();
    };
    assert.equal(kindFor('v0.18.0', 'Skyhook'), 'nodewright.nvidia.com/v1alpha1');
    assert.equal(kindFor('v0.9.0', 'NodeWright'), 'skyhook.nvidia.com/v1alpha1');
    assert.equal(kindFor('latest', 'NodeWright'), 'nodewright.nvidia.com/v1alpha1');
    assertRefused(
      { refs: pinned('v0.17.1'), files: tunedBy({ drainConfig: {} }) },
      /drainConfig: a Skyhook has no such field/,
    );
  });

  it('takes the Skyhook names for components too', () => {
    const paths = ['registry.yaml', 'overlays/h100-eks-ubuntu.yaml'];
    const files = Object.fromEntries(
      paths.map((path) => [path, exampleText(path).replace(/(name: |\[|, )nodewright-/g, '$1skyhook-')]),
    );
    const setup = { files, flags: { workloadGate: CUSTOM } };
    assert.ok(find(render(setup), 'Application', 'skyhook-operator'));
    assert.deepEqual(argsOf(setup), argsOf({ flags: setup.flags }));
  });

  it('has no gate without tuning', () => {
    for (const setup of [
      { recipe: { criteria: { service: 'eks' } } },
      { flags: { set: ['tuning:tuningEnabled=false'] } },
      { flags: { set: ['tuning:enabled=false'] } },
    ]) {
      assert.deepEqual(taintsOf(setup), []);
      for (const syncer of ['argocd', 'flux'])
        assert.doesNotMatch(JSON.stringify(render(setup, syncer)), /wavegate-gate/);
    }
  });

  it('gates on status alone, and reads no nodes, without runtimeRequired', () => {
    const setup = { files: tunedBy({}) };
    assert.deepEqual(taintsOf(setup), []);
    assert.ok(argsOf(setup).includes('--status-only'));
    assert.doesNotMatch(JSON.stringify(find(render(setup), 'ClusterRole').rules), /nodes"/);
    assert.equal(find(render(setup), 'Role'), undefined);
  });

  it('runs on tainted nodes, whichever tolerations the system pods have', () => {
    const { tolerations } = jobOf({ recipe: { systemNodeTolerations: ['system:NoSchedule'], workloadGate: CUSTOM } })
      .spec.template.spec;
    for (const taint of [CUSTOM, LEGACY, 'system:NoSchedule']) assert.ok(tolerates(tolerations, parseTaint(taint)));
    assert.ok(!tolerates(tolerations, parseTaint('other:NoSchedule')));
  });

  it("names the Job anew when the tuning or the Job's template changes, and only then", () => {
    const nameOf = (setup) => jobOf(setup).metadata.name;
    const changed = [
      {},
      { flags: { set: ['tuning:intent=training'] } },
      { config: { image: 'other:2' } },
      { refs: pinned('v0.19.0') },
      { flags: { workloadGate: CUSTOM } },
    ];
    assert.equal(new Set(changed.map(nameOf)).size, changed.length);
    assert.equal(nameOf({ flags: { set: ['gpuoperator:driver.version=590.1.1'] } }), nameOf({}));
  });

  it('stands after all tuning and before the dependants of any, and tuning after the operator unasked', () => {
    const files = { 'second.yaml': tuningText({ runtimeRequired: true }, { name: 'second' }) };
    const refs = [
      { name: 'second', manifestFiles: ['second.yaml'] },
      { name: 'dynamo-crds', dependencyRefs: ['second'] },
      { name: 'nodewright-customizations', dependencyRefs: ['cert-manager'] },
      { name: 'cert-manager', dependencyRefs: [OPERATOR] },
    ];
    const output = render({ files, refs });
    const order = [
      ['Application', OPERATOR],
      ['NodeWright', 'second'],
      ['NodeWright', 'tuning'],
      ['Job'],
      ['Application', 'dynamo-crds'],
    ];
    assert.deepEqual(
      order.map(([kind, name]) => waveOf(find(output, kind, name))),
      [0, 10, 20, 22, 30],
    );
    assert.deepEqual(
      argsOf({ files, refs })
        .filter((argument) => argument.startsWith('--tuning'))
        .sort(),
      ['--tuning=second', '--tuning=tuning'],
    );
  });

  describe('refuses a gate that can never open', () => {
    it('when the operator waits behind it', () => {
      const refs = [
        { name: 'nodewright-customizations', dependencyRefs: ['cert-manager'] },
        { name: OPERATOR, dependencyRefs: ['gpu-operator'] },
      ];
      assertRefused({ refs }, /can never open: nodewright-operator .* waits behind the gate/);
    });

    it('when runtime-required tuning waits behind it, but not other tuning', () => {
      const late = (spec) => ({
        refs: [{ name: 'gpu-operator', manifestFiles: ['late.yaml'] }],
        files: { 'late.yaml': tuningText(spec, { name: 'late' }) },
      });
      assertRefused(
        late({ runtimeRequired: true }),
        /late\.yaml:\d+: .*until late is complete, but gpu-operator waits behind/,
      );
      assert.deepEqual(argsOf(late({})), argsOf({}));
    });

    it("when the taint keeps the operator's own pods off every node", () => {
      const recipe = { acceleratedNodeSelector: undefined, systemNodeTolerations: ['system:NoSchedule'] };
      assertRefused({ recipe }, /do not tolerate nodewright\.nvidia\.com=runtime-required/);
      assert.ok(jobOf({ recipe: { ...recipe, systemNodeTolerations: [NEW] } }));
    });

    it('when nothing would remove an explicit workload gate', () => {
      const flags = { workloadGate: CUSTOM };
      assertRefused(
        { flags, recipe: { criteria: { service: 'eks' } } },
        /nothing would remove tuning=pending.*no enabled nodewright-operator/,
      );
      assertRefused({ flags, recipe: { set: ['nodewright:enabled=false'] } }, /no enabled nodewright-operator/);
      assertRefused({ flags, files: tunedBy({}) }, /no NodeWright or Skyhook with runtimeRequired/);
      assertRefused(
        { flags, recipe: { set: ['tuning:tuningEnabled=false'] } },
        /no NodeWright or Skyhook with runtimeRequired/,
      );
    });

    it('but still gives its taint to the command that removes stale ones', () => {
      const { gatePlan } = load({ recipe: { workloadGate: CUSTOM, set: ['tuning:enabled=false'] } });
      assert.equal(formatTaint(gatePlan!.configuredTaint!), CUSTOM);
    });
  });
});
