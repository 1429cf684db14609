import { worker } from './graphs.js';
import {
  claimingWorker,
  claimTemplate,
  ELASTIC,
  ENGINE,
  OWN_MP_FLAGS,
  POD_INDEX,
  RECENT,
  recent,
  recentFrontend,
  recentWorker,
  rustEpp,
  sidecarWorker,
  withRoles,
} from './recent-graphs.js';

const onTwoNodes = (main, backendFramework = 'vllm') =>
  recent(recentWorker(main, { multinode: {} }), { backendFramework });
const echoing = (backend) =>
  onTwoNodes(
    { command: ['bash', '-c'], args: [`echo "python3 -m dynamo.${backend}"\npython3 -m dynamo.${backend}`] },
    backend,
  );
const router = { name: 'router', image: RECENT, command: ['python3', '-m', 'dynamo.frontend'] };

/** Sources that release 0.1.0 accepted and rendered wrongly. */
export const MISREAD = {
  sidecar: [recent(sidecarWorker(), { env: [{ name: 'A', value: '1' }] })],
  ranks: [onTwoNodes({ args: ['--tensor-parallel-size', '2', '--rank', '$(DYNAMO_RANK)'] })],
  spelling: [onTwoNodes({ args: ['-tp', '2'] })],
  claim: [
    recent(claimingWorker(['--tensor-parallel-size', '8'])),
    claimTemplate({ name: 'gpus', exactly: { deviceClassName: 'gpu.nvidia.com', count: 4 } }),
  ],
  elastic: [recent(recentWorker({ args: ELASTIC }))],
  sglang: [echoing('sglang')],
  trtllm: [echoing('trtllm')],
  router: [recent(recentWorker({}, { frontendSidecar: 'router', pod: { containers: [router] } }))],
};

/** Sources whose new pods differ from those of release 0.1.0, which served. */
export const SERVED = {
  ports: [recent(recentWorker({ ports: [] }))],
  mp: [onTwoNodes({ args: ['--tensor-parallel-size', '2'] })],
  mpi: [onTwoNodes({ command: ['python3', '-m', 'dynamo.trtllm'] }, 'trtllm')],
  hidden: [onTwoNodes({ command: ['sh', '-c'], args: ['echo "python3 -m dynamo.sglang"; ./start.sh'] }, 'sglang')],
};

const withOwnFlags = recentWorker({ args: OWN_MP_FLAGS });
const { hidden, ...rendered } = SERVED;

/** A source for each kind of pod that release 0.1.0 did not render. */
export const NEW_RENDERINGS = [
  ...Object.values(MISREAD),
  ...Object.values(rendered),
  recent([recentFrontend(), rustEpp({ replicas: 2 }), recentWorker()]),
  recent(sidecarWorker(), { experimental: { kvTransferPolicy: { domain: 'zone', labelKey: 'zone' } } }),
  recent(recentWorker({ args: ['$(INDEX)'], env: [{ name: 'INDEX', valueFrom: POD_INDEX }] })),
  recent(withRoles(withOwnFlags, withOwnFlags)),
  recent(withRoles(recentWorker({ command: ['mpirun'] }), recentWorker({ command: ['sshd'] })), {
    backendFramework: 'trtllm',
  }),
  recent(withRoles(sidecarWorker(), worker({ main: ENGINE }))),
  recent(withRoles(sidecarWorker(), sidecarWorker())),
  recent([recentFrontend(), recentWorker({ args: ELASTIC })], {}, { namespace: 'n'.repeat(40), name: 'g'.repeat(47) }),
];
