import { Diagnostics, InputError, type Origin, type RawDocument } from '../../generators/base/diagnostics.js';
import { LIMITS } from '../../generators/base/limits.js';
import { isFields, type Fields } from '../../generators/base/records.js';
import { parseObject } from '../../generators/kube/blanks.js';
import { GRAPH_KIND, type SourceDocument } from '../../generators/kube/manifest.js';
import { TOO_LARGE } from '../system/files.js';
import { readableDocuments } from '../yaml/parse.js';

export interface SourceText {
  readonly file: string;
  readonly text: string;
  /** Found in a folder, where it may as well be Helm values or another tool's settings. */
  readonly found?: boolean;
}

const MANIFEST_KEY = /\b(apiVersion|kind|metadata|spec)["']?\s*:/;
const TEMPLATE_OR_JSON_COMMENT = /\{\{ ?[-.$\w]|^[ \t]*\/[/*]/m;
const GRAPH_LINE = new RegExp(`^[ -]{0,12}"?kind"?: "?${GRAPH_KIND}"?,?$`, 'gm');
const TOO_MANY = `more than ${LIMITS.graphs} graphs, which is the limit: split them into several Wavegate folders`;

/** A RecipeResult, whatever its kind says. */
function resemblesRecipe({ componentRefs }: Fields): boolean {
  return Array.isArray(componentRefs);
}

/** Errs towards yes: a broken manifest that is taken for some other file would be pruned from the cluster. */
function resemblesManifest(value: unknown): boolean {
  if (typeof value === 'string') return true;
  if (Array.isArray(value)) return value.some((item) => isFields(item) && ('apiVersion' in item || 'metadata' in item));
  if (!isFields(value)) return false;
  if (resemblesRecipe(value)) return true;
  if ('apiVersion' in value || 'spec' in value || (isFields(value.metadata) && 'name' in value.metadata)) return true;
  // Some charts' values have a `kind`, among other settings.
  const others = Object.keys(value).filter((key) => !/^(kind|metadata|data|stringData|items|api_?version)$/i.test(key));
  return 'kind' in value && (others.length === 0 || value.kind === GRAPH_KIND || value.kind === 'RecipeResult');
}

function limitGraphs(count: number, file: string): void {
  if (count > LIMITS.graphs) throw new InputError({ origin: { file }, message: TOO_MANY });
}

function originOfItem({ file, lineOf }: Origin, index: number): Origin {
  return { file, lineOf: lineOf && ((path) => lineOf(['items', index, ...path])) };
}

function isList({ kind, items, metadata }: Fields): boolean {
  if (kind === 'List') return items !== undefined;
  return String(kind).endsWith('List') && Array.isArray(items) && !(isFields(metadata) && 'name' in metadata);
}

/** Turns the texts of one source into its objects. Past a limit it throws, and other faults go to `diagnostics`. */
export class Collector {
  readonly documents: SourceDocument[] = [];
  readonly recipeResults: RawDocument[] = [];
  private bytes = 0;
  private graphs = 0;

  constructor(private readonly diagnostics: Diagnostics) {}

  /** All texts are weighed before any is parsed, which makes a refusal quick. */
  collect(texts: Iterable<SourceText>): void {
    let graphLines = 0;
    const weighed = Array.from(texts, (source) => {
      this.spend(Buffer.byteLength(source.text), source.file);
      graphLines += source.text.match(GRAPH_LINE)?.length ?? 0;
      limitGraphs(graphLines, source.file);
      return source;
    });
    for (const { text, file, found } of weighed) {
      if (found) this.addIfManifests(text, file);
      else for (const document of this.parse(text, file, this.diagnostics)) this.add(document);
    }
  }

  private addIfManifests(text: string, file: string): void {
    const broken = new Diagnostics();
    const documents = this.parse(text, file, broken);
    const resembles = documents.some(({ value }) => resemblesManifest(value));
    // A file that cannot be read is passed over only when something explains that, and nothing in it suggests an object.
    const unexplained = broken.errors.length > 0 && (MANIFEST_KEY.test(text) || !TEMPLATE_OR_JSON_COMMENT.test(text));
    if (resembles || unexplained) {
      for (const diagnostic of broken.errors) this.diagnostics.error(diagnostic);
      for (const document of documents) this.add(document);
    } else if (broken.errors[0]) {
      const [diagnostic] = broken.errors;
      this.diagnostics.warn({
        ...diagnostic,
        message: `skipped, as it holds no Kubernetes object (${diagnostic.message})`,
      });
    }
  }

  private add({ value, origin }: RawDocument): void {
    if (!isFields(value)) {
      const message = 'not a Kubernetes object: expected a mapping with apiVersion, kind and metadata';
      this.diagnostics.error({ origin, message });
    } else if (value.kind === 'RecipeResult') this.recipeResults.push({ value, origin });
    else if (resemblesRecipe(value)) {
      this.diagnostics.error({ origin, path: ['kind'], message: 'this looks like a recipe: write kind: RecipeResult' });
    } else if (isList(value)) this.addItems(value.items ?? [], origin);
    else this.diagnostics.attempt(() => this.addObject(value, origin));
    limitGraphs(this.graphs, origin.file);
  }

  private parse(text: string, file: string, diagnostics: Diagnostics): RawDocument[] {
    return Array.from(readableDocuments(text, file, diagnostics), (document) => {
      this.spend(document.aliasBytes, file);
      return document;
    });
  }

  private spend(bytes: number, file: string): void {
    this.bytes += bytes;
    if (this.bytes > LIMITS.inputBytes) throw new InputError({ origin: { file }, message: TOO_LARGE });
  }

  private addItems(items: unknown, origin: Origin): void {
    if (!Array.isArray(items))
      this.diagnostics.error({ origin, path: ['items'], message: 'expected a list of objects' });
    else items.forEach((value, index) => this.add({ value, origin: originOfItem(origin, index) }));
  }

  private addObject(object: Fields, origin: Origin): void {
    const manifest = parseObject(object, origin, this.diagnostics);
    if (manifest.kind === GRAPH_KIND) this.graphs++;
    this.documents.push({ manifest, origin });
  }
}
