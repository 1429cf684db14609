// Kubernetes and kustomize read scalars by Go's rules, which are neither those of YAML 1.1 nor those of 1.2.
const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const NUMBER_START = /^[-+.\d]/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

/** Text to Kubernetes. But kustomize rewrites a date as a full timestamp, and YAML 1.1 has more kinds of numbers. */
const DATE = /^\d{4}-\d\d?-\d\d?([Tt ]|$)/;
const YAML_1_1_NUMBER = /^[-+]?(0[bx]_+|\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?|\.[\d_]*([eE][-+]\d+)?)$/;

/** NaN stands for a number that would not come out as it went in. The parser refuses it, with its field. */
function readInteger(source: string): number | undefined {
  const [, sign, digits] = INTEGER.exec(source.replaceAll('_', '')) ?? [];
  if (digits === undefined) return undefined;
  const size = /^0\d/.test(digits) ? parseInt(digits, 8) : Number(digits);
  if (!Number.isSafeInteger(size)) return NaN;
  return sign === '-' ? 0 - size : size;
}

function readFloat(source: string): number | undefined {
  if (NOT_FINITE.test(source)) return NaN;
  const digits = source.startsWith('.') ? source : source.replaceAll('_', '');
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}

function readBoolean(source: string): boolean | undefined {
  return TRUE.test(source) || (FALSE.test(source) ? false : undefined);
}

/** A scalar that has neither quotes nor a tag. */
export function readPlainScalar(source: string): string | number | boolean | null {
  if (NUMBER_START.test(source)) return readInteger(source) ?? readFloat(source) ?? source;
  return NULL.test(source) ? null : (readBoolean(source) ?? source);
}

/** By tag. Each gives undefined for text that does not fit it. */
export const TAG_READERS: Readonly<Record<string, (source: string) => unknown>> = {
  '!': (source) => source,
  'tag:yaml.org,2002:str': (source) => source,
  'tag:yaml.org,2002:merge': (source) => (source === '<<' ? source : undefined),
  'tag:yaml.org,2002:null': (source) => (NULL.test(source) ? null : undefined),
  'tag:yaml.org,2002:bool': readBoolean,
  'tag:yaml.org,2002:int': readInteger,
  'tag:yaml.org,2002:float': readFloat,
  'tag:yaml.org,2002:map': (source) => (source === '' ? {} : undefined),
  'tag:yaml.org,2002:seq': (source) => (source === '' ? [] : undefined),
};

/** Whether YAML 1.1, YAML 1.2 or Go would read the text as anything else, were it not quoted. */
export function isAmbiguous(text: string): boolean {
  if (readPlainScalar(text) !== text || text === '<<' || text === '=') return true;
  if (!NUMBER_START.test(text)) return false;
  return DATE.test(text) || YAML_1_1_NUMBER.test(text) || FLOAT.test(text.replaceAll('_', ''));
}
