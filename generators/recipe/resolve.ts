import { InputError, within, type Diagnostics, type Origin, type SourceLocation } from '../base/diagnostics.js';
import { compareText, sortedBy, type Fields } from '../base/records.js';
import { checkQuery, criteriaOf, matches, printedCriteria, type Criteria } from './criteria.js';
import { deploymentOrder } from './dependencies.js';
import { isZeroValue, mergeRefs, withDefaults, withoutEmpty } from './merge.js';
import type { ComponentRef, Constraint, Overlay, RecipeResult, Registry } from './schema.js';

export interface Catalog {
  readonly overlays: ReadonlyMap<string, Overlay>;
  readonly mixins: ReadonlyMap<string, Overlay>;
}

export interface ResolvedRecipe {
  /** The RecipeResult, as `wavegate recipe` prints it. */
  readonly document: Fields;
  readonly criteria: Criteria;
  /** In deployment order. */
  readonly components: readonly ComponentRef[];
  /** Where a component's field was last set; for a list, where `item` was put in it. */
  placeOf(component: string, field?: keyof ComponentRef, item?: string): SourceLocation;
}

/** One file's contribution to a recipe. */
interface Layer {
  readonly contents: Pick<RecipeResult, 'constraints' | 'componentRefs' | 'validation'>;
  readonly place: SourceLocation;
}

const ROOT = 'base';
const MIXIN_MAY_SET = ['name', 'namespace', 'manifestFiles', 'preManifestFiles'];

function layerOf({ spec, origin }: Overlay): Layer {
  return { contents: spec, place: { origin, path: ['spec'] } };
}

/** The overlay and its ancestors, root first. */
function chainOf(overlay: Overlay, catalog: Catalog, descendants: readonly string[] = []): Overlay[] {
  const { name } = overlay.metadata;
  if (name === ROOT) return [overlay];
  const place = { origin: overlay.origin, path: ['spec', 'base'] };
  const parentName = overlay.spec.base || ROOT;
  const walk = [...descendants, name];
  if (walk.includes(parentName)) {
    throw new InputError({ ...place, message: `overlays inherit in a cycle: ${[...walk, parentName].join(' -> ')}` });
  }
  const parent = catalog.overlays.get(parentName);
  if (!parent) throw new InputError({ ...place, message: `no overlay is named ${JSON.stringify(parentName)}` });
  return [...chainOf(parent, catalog, walk), overlay];
}

function appliedOverlays(query: Criteria, catalog: Catalog, place: SourceLocation): Overlay[] {
  const root = catalog.overlays.get(ROOT);
  if (!root)
    throw new InputError({ ...place, message: 'the data directory has no overlay named base: add overlays/base.yaml' });
  const candidates = [...catalog.overlays]
    .filter(([, { spec }]) => spec.criteria)
    .map(([name, overlay]) => ({ name, overlay, criteria: criteriaOf(overlay.spec.criteria) }));
  checkQuery(
    query,
    candidates.map(({ criteria }) => criteria),
    place,
  );
  const chains = candidates
    .filter(({ criteria }) => matches(criteria, query))
    .sort((left, right) => left.criteria.size - right.criteria.size || compareText(left.name, right.name))
    .flatMap(({ overlay }) => chainOf(overlay, catalog));
  return [...new Set([root, ...chains])];
}

/** A mixin only adds: it would otherwise override, unseen, the overlays that name it. */
function checkMixin(mixin: Overlay, earlier: readonly Layer[], diagnostics: Diagnostics): void {
  for (const list of ['constraints', 'componentRefs'] as const) {
    const present = new Set(earlier.flatMap(({ contents }) => contents[list]?.map(({ name }) => name) ?? []));
    mixin.spec[list]?.forEach((item, position) => {
      const onlyAdds =
        list === 'componentRefs' && Object.keys(withoutEmpty(item)).every((key) => MIXIN_MAY_SET.includes(key));
      if (!present.has(item.name) || onlyAdds) return;
      const message = `mixin ${mixin.metadata.name} sets ${item.name}, which the recipe already has: keep it in one place`;
      diagnostics.error({ origin: mixin.origin, path: ['spec', list, position], message });
    });
  }
}

function withMixins(applied: readonly Overlay[], { mixins }: Catalog, diagnostics: Diagnostics): Layer[] {
  const layers = applied.map(layerOf);
  const used = new Set<Overlay>();
  for (const { spec, origin } of applied) {
    spec.mixins?.forEach((name, position) => {
      const mixin = mixins.get(name);
      if (!mixin) {
        const message = `unknown mixin ${JSON.stringify(name)}: add it to the data directory's mixins/`;
        diagnostics.error({ origin, path: ['spec', 'mixins', position], message });
      } else if (!used.has(mixin)) {
        checkMixin(mixin, layers, diagnostics);
        layers.push(layerOf(mixin));
        used.add(mixin);
      }
    });
  }
  return layers;
}

function placesIn(layers: readonly Layer[]): ResolvedRecipe['placeOf'] {
  return (component, field = 'name', item) => {
    for (const { contents, place } of layers.toReversed()) {
      const position = contents.componentRefs?.findLastIndex(({ name }) => name === component) ?? -1;
      const value: unknown = contents.componentRefs?.[position]?.[field];
      if (isZeroValue(value)) continue;
      if (item === undefined || !Array.isArray(value)) return within(place, 'componentRefs', position, field);
      if (value.includes(item)) return within(place, 'componentRefs', position, field, value.indexOf(item));
    }
    return {};
  };
}

function mergeLayers(layers: readonly Layer[], header: Fields, criteria: Criteria, registry: Registry): ResolvedRecipe {
  const constraints = new Map<string, Constraint>();
  const merged = new Map<string, ComponentRef>();
  const validation: Fields = {};
  for (const { contents } of layers) {
    for (const constraint of contents.constraints ?? []) constraints.set(constraint.name, constraint);
    for (const ref of contents.componentRefs ?? []) merged.set(ref.name, mergeRefs(merged.get(ref.name), ref));
    Object.assign(validation, withoutEmpty(contents.validation ?? {}));
  }
  const placeOf = placesIn(layers);
  const refs = new Map([...merged].map(([name, ref]) => [name, withDefaults(ref, registry.get(name))]));
  const order = deploymentOrder(
    new Map([...refs].map(([name, ref]) => [name, ref.dependencyRefs ?? []])),
    (component, dependency) => placeOf(component, 'dependencyRefs', dependency),
  );
  const document = withoutEmpty({
    kind: 'RecipeResult',
    ...header,
    criteria: printedCriteria(criteria),
    constraints: sortedBy([...constraints.values()], ({ name }) => name).map(withoutEmpty),
    componentRefs: sortedBy([...refs.values()], ({ name }) => name),
    deploymentOrder: order,
    validation,
  });
  return { document, criteria, components: order.flatMap((name) => refs.get(name) ?? []), placeOf };
}

export interface Query {
  readonly criteria: Fields;
  readonly place: SourceLocation;
  /** Of the program that resolves it. */
  readonly version: string;
}

export function resolveCriteria(
  query: Query,
  catalog: Catalog,
  registry: Registry,
  diagnostics: Diagnostics,
): ResolvedRecipe {
  const criteria = criteriaOf(query.criteria);
  const applied = appliedOverlays(criteria, catalog, query.place);
  const names = applied.map(({ metadata }) => metadata.name);
  for (const [field, value] of criteria) {
    if (applied.some(({ spec }) => criteriaOf(spec.criteria).get(field) === value)) continue;
    const message = `no applied overlay uses ${field}: ${value}, so it has no effect (applied: ${names.join(', ')}); an overlay applies only if all its criteria are given`;
    diagnostics.warn({ ...within(query.place, field), message });
  }
  const header = { apiVersion: applied[0]?.apiVersion, metadata: { version: query.version, appliedOverlays: names } };
  return mergeLayers(withMixins(applied, catalog, diagnostics), header, criteria, registry);
}

/** The order is computed afresh, since a RecipeResult's components may have been edited. */
export function resolveResult(result: RecipeResult, origin: Origin, registry: Registry): ResolvedRecipe {
  const { apiVersion, metadata, criteria } = result;
  return mergeLayers(
    [{ contents: result, place: { origin } }],
    { apiVersion, metadata },
    criteriaOf(criteria),
    registry,
  );
}
