import type { FieldPath, Report } from '../base/diagnostics.js';
import { Backend, CONFIG_FILE } from '../config/config.js';
import { TARGET_ANNOTATION } from '../kube/keys.js';
import type { Manifest } from '../kube/manifest.js';
import { adapterFieldOf } from './adapters.js';
import { isWorker, type DeclaredComponent, type DeclaredGraph } from './model.js';

const TARGET_PATH = ['metadata', 'annotations', TARGET_ANNOTATION];

interface Setting {
  readonly configured: Backend;
  readonly recorded: Backend | undefined;
  /** `advance` then stands in for the operator behind the workers' adapters. */
  readonly autoscales?: boolean;
}

/** What needs a live DGD, with the way to do without one if there is any. */
function liveFieldsOf(component: DeclaredComponent, autoscales = false): { path: FieldPath; way?: string }[] {
  return component.liveFields.flatMap((path) => {
    if (path !== adapterFieldOf(component)) return { path };
    if (!isWorker(component)) return { path, way: 'aim the autoscaler at its Deployment in place of an adapter' };
    return autoscales ? [] : { path, way: `set autoscaling in ${CONFIG_FILE}` };
  });
}

function askedBackend({ metadata }: Manifest, configured: Backend, report: Report): Backend {
  const annotation = metadata.annotations?.[TARGET_ANNOTATION];
  const asked = Backend.options.find((target) => target === annotation);
  if (annotation !== undefined && !asked) {
    report.error(
      TARGET_PATH,
      `${JSON.stringify(annotation)} is not a target: write one of ${Backend.options.join(', ')}`,
    );
  }
  return asked ?? configured;
}

export function chooseBackend(
  { declared, manifest }: { readonly declared?: DeclaredGraph; readonly manifest: Manifest },
  { configured, recorded, autoscales }: Setting,
  report: Report,
): Backend {
  const asked = askedBackend(manifest, configured, report);
  if (asked === 'operator' || !declared) return asked;
  const { name } = manifest.metadata;
  const liveFields = declared.components.flatMap((component) => liveFieldsOf(component, autoscales));
  if (declared.experimental?.kvTransferPolicy?.clusterTopologyName) {
    liveFields.push({ path: ['spec', 'experimental', 'kvTransferPolicy', 'clusterTopologyName'] });
  }
  const need = 'needs a live DynamoGraphDeployment';

  if (recorded !== undefined && recorded !== 'operator') {
    for (const { path, way } of liveFields) {
      report.error(
        path,
        `${need}, but ${name} is recorded on the ${recorded} target: ${way ?? 'remove this'}, or hand the graph back to Dynamo's operator`,
      );
    }
    if (recorded !== asked && [recorded, asked].includes('dcd')) {
      report.warn(
        TARGET_PATH,
        `from ${recorded} to ${asked}, the frontends of ${name} are replaced at once, not rolled: expect a gap in service`,
      );
    }
    return asked;
  }
  for (const { path, way } of liveFields) {
    report.warn(
      path,
      `${need}, so ${name} gets the operator target, and Dynamo's operator rolls it: annotate it ${TARGET_ANNOTATION}: operator to accept that${way ? `, or ${way}` : ''}`,
    );
  }
  return liveFields.length > 0 ? 'operator' : asked;
}
