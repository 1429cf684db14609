import type { FieldPath, Report } from '../base/diagnostics.js';
import { fieldsOf, isFields, type Fields } from '../base/records.js';
import { counted } from '../base/text.js';
import type { Backend } from '../config/config.js';
import type { Manifest } from '../kube/manifest.js';
import { isWorker } from './model.js';
import { fullNameOf, MAX_LABEL, SAMPLE_ID } from './names.js';

// Names and images are checked on the DGD as it was written, so that a fault in its schema does not hide theirs.

interface Outline {
  readonly name: string;
  readonly path: FieldPath;
  readonly fields: Fields;
}

const NAME_PATH = ['metadata', 'name'];

function outlinesOf({ apiVersion, spec }: Manifest): Outline[] {
  const { services, components } = fieldsOf(spec);
  if (apiVersion.endsWith('v1alpha1')) {
    return Object.entries(fieldsOf(services)).flatMap(([name, fields]) =>
      isFields(fields) ? [{ name, path: ['spec', 'services', name], fields }] : [],
    );
  }
  return (Array.isArray(components) ? components.map(fieldsOf) : []).flatMap((fields, at) =>
    typeof fields.name === 'string' ? [{ name: fields.name, path: ['spec', 'components', at], fields }] : [],
  );
}

function tooLong(what: string, name: string, remedy: string): string | undefined {
  const excess = name.length - MAX_LABEL;
  if (excess <= 0) return undefined;
  const amount = counted(excess, 'character');
  return `${what} "${name}" is ${amount} too long (${name.length}, and the limit is ${MAX_LABEL}): shorten ${remedy}`;
}

function graphNameFault(name: string, target: Backend): string | undefined {
  if (!/^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/.test(name)) {
    return 'not a name: use lower-case letters, digits, "-" and ".", with a letter or digit at each end';
  }
  if (target !== 'operator' && /^\d/.test(name))
    return "must start with a letter, since it begins the names of the graph's Services";
  return tooLong('the name', name, 'it');
}

/** Wavegate shortens a long one, and so does a recent operator, but not to the same text. */
function checkScope(scope: string, target: Backend, report: Report): void {
  const fault = tooLong('the Dynamo namespace', scope, "the graph's name or namespace");
  if (fault && target === 'dcd') report.error(NAME_PATH, `${fault}, or use the native target`);
  if (fault && target === 'operator') report.warn(NAME_PATH, `${fault}, unless the operator is 1.6 or later`);
}

function checkImage({ path, fields }: Omit<Outline, 'name'>, report: Report): void {
  const roles = [fields.roles].flat().map((role, at) => ({ path: [...path, 'roles', at], fields: fieldsOf(role) }));
  const templated = roles.filter((role) => role.fields.podTemplate);
  if (templated.length > 0) return templated.forEach((role) => checkImage(role, report));
  const requireIn = (main: unknown, ...at: FieldPath): void => {
    if (!fieldsOf(main).image) report.error([...path, ...at, 'image'], 'missing: give the main container an image');
  };
  if (path.at(-2) === 'services')
    return requireIn(fieldsOf(fields.extraPodSpec).mainContainer, 'extraPodSpec', 'mainContainer');
  const containers = [fieldsOf(fieldsOf(fields.podTemplate).spec).containers].flat();
  const at = containers.findIndex((container) => fieldsOf(container).name === 'main');
  if (at >= 0) return requireIn(containers[at], 'podTemplate', 'spec', 'containers', at);
  report.error([...path, 'podTemplate', 'spec', 'containers'], 'has no container named "main": add one, with an image');
}

export function checkOutline(manifest: Manifest, namespace: string, target: Backend, report: Report): void {
  const graph = { name: manifest.metadata.name, namespace, target };
  const outlines = outlinesOf(manifest);
  const graphFault = graphNameFault(graph.name, target);
  if (graphFault) report.error(NAME_PATH, graphFault);
  else if (outlines.some(({ fields }) => !fields.globalDynamoNamespace))
    checkScope(`${namespace}-${graph.name}`, target, report);
  const seen = new Set<string>();
  for (const outline of outlines) {
    const { name, path, fields } = outline;
    if (!/^[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?$/.test(name)) {
      report.error(path, `"${name}" is not a component name: use letters, digits and "-", with no "-" at an end`);
    }
    if (seen.has(name.toLowerCase()))
      report.error(path, `a second component is named "${name}", ignoring case: rename it`);
    seen.add(name.toLowerCase());
    const id = isWorker({ type: String(fields.type ?? fields.componentType) }) ? SAMPLE_ID : undefined;
    const fault = tooLong('the derived name', fullNameOf(graph.name, name, id), "the graph's name or the component's");
    // The operator derives other names where it uses Grove, and these may fit.
    if (fault) report[target === 'operator' ? 'warn' : 'error'](path, fault);
    checkImage(outline, report);
  }
}
