import { join } from 'node:path';
import { printYaml } from '../../plugin/yaml/print.js';
import { tempFolder, UPSTREAM } from './cli.js';
import { loadFrom } from './recipes.js';

export const AICR = join(UPSTREAM, 'aicr');
export const DATA = join(AICR, 'data');
export const DYNAMO = 'h100-eks-ubuntu-inference-dynamo';
export const BUNDLES = {
  [DYNAMO]: {},
  'h100-gke-cos-training-kubeflow': {},
  'gb200-eks-ubuntu-training-kubeflow': {
    systemNodeSelector: { nodeGroup: 'system' },
    systemNodeTolerations: ['dedicated=system:NoSchedule'],
    acceleratedNodeSelector: { nodeGroup: 'gpu' },
    acceleratedNodeTolerations: ['nvidia.com/gpu:NoSchedule'],
    workloadGate: 'skyhook.nvidia.com=runtime-required:NoSchedule',
    workloadSelector: { workload: 'training' },
    nodes: 8,
    set: ['awsebscsidriver:enabled=false'],
  },
};

export const resolvedFile = (name) => join(AICR, 'resolved', `${name}.yaml`);
export const loadUpstream = (recipe) =>
  loadFrom(tempFolder({ 'stack/wavegate.yaml': printYaml({ recipe: { data: DATA, ...recipe } }) }), {
    root: undefined,
  });
