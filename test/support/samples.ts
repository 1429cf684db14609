import { formatDiagnostic } from '../../generators/base/diagnostics.js';
import { readSource } from '../../plugin/folder/read-source.js';
import { tempFolder } from './cli.js';

export const configMap = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;

export const GRAPH = `apiVersion: nvidia.com/v1alpha1
kind: DynamoGraphDeployment
metadata:
  name: chat
spec:
  backendFramework: vllm
  services:
    Frontend:
      componentType: frontend
      replicas: 1
      extraPodSpec:
        mainContainer:
          image: registry.example.com/vllm:1.5.0
    Worker:
      componentType: worker
      replicas: 4
      resources:
        limits:
          gpu: "1"
      extraPodSpec:
        hostIPC: true
        volumes:
          - name: token
            secret:
              secretName: token
              defaultMode: 420
        mainContainer:
          image: registry.example.com/vllm:1.5.0
          command: [sh, -c]
          args:
            - |
              cd /workspace
              python3 -m dynamo.vllm
`;

/** Reads `path` from within the folder, and gives the source with its objects' names and its faults as text. */
export function readIn(cwd, path = '.', options = {}) {
  const source = readSource(path, { cwd, ...options });
  const names = source.documents.map(({ manifest }) => manifest.metadata.name);
  return {
    ...source,
    names,
    faults: source.faults.map(formatDiagnostic),
    warnings: source.warnings.map(formatDiagnostic),
  };
}

export const read = (files, path?, options?) => readIn(tempFolder(files), path, options);
