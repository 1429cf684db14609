import { eventually } from '../support/cli.js';
import { decode } from './harness/graph-source.js';
import { DEPLOYMENT } from './harness/kinds.js';
import { scenario } from './harness/scenario.js';

/** Has the real API server refuse, in this namespace, any Deployment of the image tagged `refused`. */
async function refuseImage({ world, namespace }) {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const metadata = { name: namespace };
  const rule = {
    apiGroups: ['apps'],
    apiVersions: ['v1'],
    operations: ['CREATE', 'UPDATE'],
    resources: ['deployments'],
  };
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
  const expression = "!object.spec.template.spec.containers[0].image.endsWith(':refused')";
  await world.plane.apply([
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicy',
      metadata,
      spec: {
        matchConstraints: { resourceRules: [rule], namespaceSelector },
        validations: [{ expression, message: 'unsigned image' }],
      },
    },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: namespace, validationActions: ['Deny'] },
    },
  ]);
  const labels = { app: 'probe' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'probe:refused' }] } };
  const probe = {
    ...DEPLOYMENT,
    metadata: { name: 'probe', namespace },
    spec: { selector: { matchLabels: labels }, template },
  };
  await eventually('the policy', () =>
    world.plane.dryRun([probe]).then(
      () => false,
      ({ message }) => /unsigned image/.test(message),
    ),
  );
}

describe('a B that admission refuses', () => {
  for (const [syncer, options] of Object.entries({ 'Argo CD': {}, Flux: { flux: {} } })) {
    scenario(`does not keep C from landing under ${syncer}`, options, async (s) => {
      await Promise.all([refuseImage(s), s.deploy(decode('a', { replicas: 2, unavailable: 1 }))]);
      await s.edit(decode('refused', { replicas: 2, unavailable: 1 }));
      await s.until('the refusal', () => JSON.stringify(s.syncer.object().status).includes('unsigned image'));
      await s.rollTo(decode('c', { replicas: 2, unavailable: 1 }));
    });
  }

  scenario(
    'does not keep a fix from landing when it is the first install, and Flux applies nothing',
    { flux: {} },
    async (s) => {
      await refuseImage(s);
      await s.install({ llm: decode('refused', { replicas: 1 }) });
      await s.until('the refusal', () => JSON.stringify(s.syncer.object().status ?? {}).includes('unsigned image'));
      await s.rollTo(decode('c', { replicas: 1 }));
    },
  );
});
