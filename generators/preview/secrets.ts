import { isFields, type Fields } from '../base/records.js';
import { fieldChanges, type FieldChange } from '../plan/changes.js';
import { gpuRestartsOf } from '../plan/gpu-restarts.js';
import type { RolloutPlan } from '../plan/plan-graph.js';
import type { Project } from '../project/project.js';

/** A shorter value is hidden where it is known to stand, but elsewhere it would match ordinary words. */
const SHORTEST_SOUGHT = 6;
/** A pattern cannot hold much more. A longer value is still sought line by line. */
const LONGEST_SOUGHT = 8192;
/** A line of a key or certificate gives it away, while a line such as `[default]` does not. */
const SHORTEST_SOUGHT_LINE = 16;

const CREDENTIAL =
  '(?:passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|secret|private|license)[-_]?key)';
const CREDENTIAL_NAME = new RegExp(`${CREDENTIAL}$`, 'i');
/** These name a Secret rather than hold one. */
const REFERENCE_NAME = /(existing|from|pull|tls|cert)[-_]?secret$/i;
const CREDENTIAL_FLAG = new RegExp(`^--?[\\w-]{0,60}${CREDENTIAL}$`, 'i');
const VALUE = String.raw`(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"',;&]+))`;

/** In scripts and flags. The group that matched is the value. */
const IN_COMMANDS = [
  new RegExp(String.raw`(?<!existing|from|pull)${CREDENTIAL}["']?(?:=| = )${VALUE}`, 'gi'),
  new RegExp(String.raw`--[\w-]{0,60}${CREDENTIAL} +(?!-)${VALUE}`, 'gi'),
  /:\/\/[^\s/:@]{0,200}:([^\s/]{1,500})@/g,
  /\bBearer +([\w.~+/=-]{8,})/g,
];
/** In YAML or JSON that is held as text, such as a ConfigMap's file. */
const IN_SETTINGS = new RegExp(String.raw`(?<!existing|from|pull)${CREDENTIAL}(?:["']: *|: +)${VALUE}`, 'gi');
const IN_TEXT = [...IN_COMMANDS, IN_SETTINGS];

const OPEN_FIELDS = new Set(['apiVersion', 'kind', 'type', 'immutable']);
const OPEN_METADATA = new Set(['name', 'namespace', 'labels']);
/** Some tools keep a copy of the whole object in an annotation. */
const HOLDS_DATA = /data["']?:/i;

function isLiteral(value: string): boolean {
  return !/^(\$[({A-Z_]|true$|false$|$)/.test(value);
}

/** A reference to a Secret has its kind too, but none of these. */
function isSecret(value: Fields): boolean {
  return /^secrets?$/i.test(String(value.kind)) && ['metadata', 'data', 'stringData'].some((key) => key in value);
}

function namesCredential(name: unknown): boolean {
  return typeof name === 'string' && CREDENTIAL_NAME.test(name) && !REFERENCE_NAME.test(name);
}

function holdsCredential(parent: Fields, key: string): boolean {
  return namesCredential(key) || (key === 'value' && namesCredential(parent.name));
}

/**
 * Replaces secret values with numbered marks, so that a diff still shows which of them changed.
 * It knows the values of Secrets, and what stands under a name such as `password` or `HF_TOKEN`.
 */
export class Secrets {
  private readonly marks = new Map<string, string>();
  /** The same values as they may stand within other text: trimmed, escaped, encoded, or a line at a time. */
  private readonly forms = new Map<string, string>();
  private sought: RegExp | undefined;

  /** Learn from everything before hiding anything: a value may also appear where nothing marks it as secret. */
  learn(value: unknown): void {
    this.rewrite(value, (text) => {
      for (const found of credentialsIn(text)) this.markOf(found);
      return text;
    });
  }

  hide<Value>(value: Value): Value {
    return this.rewrite(value, (text) => this.hideIn(text, IN_TEXT)) as Value;
  }

  /** Each side is hidden whole, since a value is often known by the name or flag beside it. */
  changes(before: unknown, after: unknown): FieldChange[] {
    return fieldChanges(this.hide(before), this.hide(after));
  }

  /** In a fault, `token: ` is followed by the message. It quotes a number that should be text, which may be a PIN. */
  hideInFault(text: string): string {
    return this.hideIn(text, IN_COMMANDS).replace(/(reads this as) the number [^\s:]+/, '$1 a number');
  }

  private hideIn(text: string, forms: readonly RegExp[]): string {
    this.sought ??= this.patternOfKnown();
    const marked =
      (text.length > LONGEST_SOUGHT && this.marks.get(text)) ||
      text.replace(this.sought, (found) => this.marks.get(found) ?? this.forms.get(found) ?? found);
    return forms.reduce(
      (result, form) =>
        result.replace(form, (whole: string, ...groups: unknown[]) => {
          const found = groups.slice(0, -2).find((group) => typeof group === 'string');
          if (found === undefined || !isLiteral(found) || found.includes('‹')) return whole;
          const at = whole.lastIndexOf(found);
          return whole.slice(0, at) + this.markOf(found) + whole.slice(at + found.length);
        }),
      marked,
    );
  }

  private patternOfKnown(): RegExp {
    const known = [...this.forms.keys()].filter(({ length }) => length >= SHORTEST_SOUGHT && length <= LONGEST_SOUGHT);
    const longestFirst = known.sort((left, right) => right.length - left.length);
    return new RegExp(longestFirst.map(literally).join('|') || '(?!)', 'g');
  }

  private markOf(value: string): string {
    const known = this.marks.get(value);
    if (known) return known;
    const mark = `‹hidden-${this.marks.size + 1}›`;
    this.marks.set(value, mark);
    const lines = value.split('\n').map((line) => line.trim());
    const forms = [
      value,
      value.trim(),
      JSON.stringify(value).slice(1, -1),
      ...(value.length < SHORTEST_SOUGHT ? [] : [Buffer.from(value).toString('base64')]),
    ];
    for (const form of [...forms, ...lines.filter(({ length }) => length >= SHORTEST_SOUGHT_LINE)]) {
      this.forms.set(form, mark);
    }
    return mark;
  }

  private markSecretData(data: unknown, encoded: boolean): unknown {
    const markOf = (value: unknown): string => {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      const decoded = Buffer.from(text, 'base64').toString();
      if (encoded && !decoded.includes('\uFFFD')) this.markOf(decoded);
      return this.markOf(text);
    };
    return isFields(data)
      ? Object.fromEntries(Object.entries(data).map(([key, value]) => [key, markOf(value)]))
      : markOf(data);
  }

  /** All is hidden but what is known to be harmless, since a slip in spelling or indentation puts values anywhere. */
  private markSecret({ metadata, ...body }: Fields, onText: (text: string) => string): Fields {
    const markUnless = (fields: Fields, isOpen: (key: string, value: unknown) => boolean): Fields =>
      Object.fromEntries(
        Object.entries(fields).map(([key, value]) => [
          key,
          value === undefined || isOpen(key, value)
            ? this.rewrite(value, onText)
            : this.markSecretData(value, key === 'data'),
        ]),
      );
    const marked = markUnless(body, (key) => OPEN_FIELDS.has(key));
    if (!isFields(metadata)) return marked;
    const { annotations, ...rest } = metadata;
    const notes = isFields(annotations) && markUnless(annotations, (_key, text) => !HOLDS_DATA.test(String(text)));
    const open = markUnless(rest, (key) => OPEN_METADATA.has(key));
    return { ...marked, metadata: { ...open, ...(notes && { annotations: notes }) } };
  }

  private rewrite(value: unknown, onText: (text: string) => string): unknown {
    if (typeof value === 'string') return onText(value);
    if (Array.isArray(value)) {
      return value.map((item: unknown, at) => {
        const flag: unknown = value[at - 1];
        const followsFlag = typeof flag === 'string' && CREDENTIAL_FLAG.test(flag);
        const isValue = followsFlag && typeof item === 'string' && isLiteral(item) && !item.startsWith('--');
        return isValue ? this.markOf(item) : this.rewrite(item, onText);
      });
    }
    if (!isFields(value)) return value;
    if (isSecret(value)) return this.markSecret(value, onText);
    const fields = Object.entries(value).map(([key, child]) => {
      const isText = typeof child === 'number' || (typeof child === 'string' && isLiteral(child));
      return [key, isText && holdsCredential(value, key) ? this.markOf(String(child)) : this.rewrite(child, onText)];
    });
    return Object.fromEntries(fields);
  }
}

/** The plans of the project's graphs, in their order, with no secret value in their causes. */
export function withSecretsHidden(plans: readonly RolloutPlan[], project: Project, rendered: unknown): RolloutPlan[] {
  const sides = plans.map(({ causes, predecessor }, at) => {
    const graph = project.graphs[at];
    if (!graph || causes.length === 0) return undefined;
    const workers = graph.ledger?.generations.find(({ id }) => id === predecessor)?.source;
    const { before, after } = gpuRestartsOf(graph);
    return {
      before: { ...workers, components: before },
      after: { ...(workers && graph.source?.workerSource), components: after },
    };
  });
  const secrets = new Secrets();
  if (sides.some(Boolean)) secrets.learn([sides, rendered]);
  return plans.map((plan, at) => ({ ...plan, causes: secrets.changes(sides[at]?.before, sides[at]?.after) }));
}

function literally(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

function credentialsIn(text: string): string[] {
  return IN_TEXT.flatMap((form) =>
    Array.from(text.matchAll(form), (match) => match.slice(1).find(Boolean) ?? ''),
  ).filter(isLiteral);
}
