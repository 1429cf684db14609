import type { Report } from '../base/diagnostics.js';
import { Backend } from '../config/config.js';
import { TARGET_ANNOTATION } from '../kube/keys.js';
import type { Manifest } from '../kube/manifest.js';
import type { DeclaredGraph } from './model.js';

const TARGET_PATH = ['metadata', 'annotations', TARGET_ANNOTATION];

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
  { configured, recorded }: { readonly configured: Backend; readonly recorded: Backend | undefined },
  report: Report,
): Backend {
  const asked = askedBackend(manifest, configured, report);
  if (asked === 'operator' || !declared) return asked;
  const { name } = manifest.metadata;
  const liveFields = declared.components.flatMap((component) => component.liveFields);
  if (declared.experimental?.kvTransferPolicy?.clusterTopologyName) {
    liveFields.push(['spec', 'experimental', 'kvTransferPolicy', 'clusterTopologyName']);
  }
  const need = 'needs a live DynamoGraphDeployment';

  if (recorded !== undefined && recorded !== 'operator') {
    for (const path of liveFields) {
      report.error(
        path,
        `${need}, but ${name} is recorded on the ${recorded} target: remove this, or hand the graph back to Dynamo's operator`,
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
  for (const path of liveFields) {
    report.warn(
      path,
      `${need}, so ${name} gets the operator target, and Dynamo's operator rolls it: annotate it ${TARGET_ANNOTATION}: operator to accept that`,
    );
  }
  return liveFields.length > 0 ? 'operator' : asked;
}
