import type { Report } from '../../base/diagnostics.js';
import { isWorker, type Component, type GraphSettings } from '../../graph/model.js';
import { DEFAULT_SHARED_MEMORY, SHARED_MEMORY_MOUNT } from '../../graph/normalise.js';
import { servedPortOf } from '../defaults.js';

// Pods are put together by the rules of Dynamo's operator, so that every target runs the same ones. These surprise.

/** What `podOf` adds and what users refer to. They sort after most names. */
const POD_VARIABLES = ['POD_NAME', 'POD_NAMESPACE', 'POD_UID'];

function warnOfLateReferences({ spec, declared }: Component, graph: GraphSettings, report: Report): void {
  const env = { ...graph.env, ...spec.main.env };
  for (const [name, value] of Object.entries(env)) {
    if (typeof value !== 'string' || !value.includes('$(')) continue;
    for (const [, other = ''] of value.matchAll(/(?<!\$)\$\((\w+)\)/g)) {
      if (other <= name || !(Object.hasOwn(env, other) || POD_VARIABLES.includes(other))) continue;
      report.warn(
        declared.mainPath,
        `$(${other}) in ${name} is not expanded, since variables are sorted by name and ${other} comes later: rename one`,
      );
    }
  }
}

function warnOfSharedMemory({ spec, declared }: Component, report: Report): void {
  const { sharedMemorySize = DEFAULT_SHARED_MEMORY } = spec;
  const mount = spec.main.volumeMounts?.find(({ mountPath }) => mountPath === SHARED_MEMORY_MOUNT.mountPath);
  if (!mount || sharedMemorySize === '0') return;
  if (spec.pod?.volumes?.find(({ name }) => name === mount.name)?.emptyDir?.sizeLimit === sharedMemorySize) return;
  report.warn(
    [...declared.mainPath, 'volumeMounts'],
    `${sharedMemorySize} of shared memory replaces ${mount.name} at ${mount.mountPath}: set the component's shared memory size instead`,
  );
}

export function warnOfPodTraps(component: Component, graph: GraphSettings, report: Report): void {
  const { spec, declared } = component;
  const { command, args = [], ports, env } = spec.main;
  const hasOwnCommand = spec.type === 'frontend' || spec.type === 'epp';
  warnOfLateReferences(component, graph, report);
  warnOfSharedMemory(component, report);
  if (!command && !hasOwnCommand && args.length > 1) {
    report.warn(
      [...declared.mainPath, 'args'],
      'with no command, /bin/sh -c runs only the first argument: add a command',
    );
  }
  const port = servedPortOf(spec);
  if (ports && (hasOwnCommand || isWorker(spec)) && !ports.some(({ name }) => name === port.name)) {
    report.warn(
      [...declared.mainPath, 'ports'],
      `replaces the default ports, which the Service and probes use: add {name: ${port.name}, containerPort: ${port.containerPort}}`,
    );
  }
  if (isWorker(spec) && env?.DYN_NAMESPACE_WORKER_SUFFIX !== undefined) {
    report.warn(
      declared.mainPath,
      'with DYN_NAMESPACE_WORKER_SUFFIX set, old and new workers pair with each other: remove it',
    );
  }
}
