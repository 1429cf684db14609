/** The mappings of a graph whose values are quantities. */
export const AMOUNT_MAPS: ReadonlySet<string> = new Set(['limits', 'requests', 'custom']);

const QUANTITY = /^\+?(?=\.?\d)(\d{0,30})(?:\.(\d{0,30}))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const NANOS = 1_000_000_000n;

/** Kubernetes rounds a quantity up to a whole number of billionths. */
function nanosOf(quantity: string): bigint | undefined {
  const match = QUANTITY.exec(quantity);
  if (!match) return undefined;
  const [, whole = '', fraction = '', binary = '', decimal = '', exponent = '0'] = match;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY_SUFFIXES.indexOf(binary));
  const power = 3 * DECIMAL_SUFFIXES.indexOf(decimal) + Number(exponent) - fraction.length;
  const scale = 10n ** BigInt(Math.abs(power));
  return power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
}

function withLargestSuffix(amount: bigint, step: bigint, suffixes: readonly string[]): string {
  const [suffix = '', ...larger] = suffixes;
  if (larger.length === 0 || amount % step !== 0n) return `${amount}${suffix}`;
  return withLargestSuffix(amount / step, step, larger);
}

/** One spelling for each amount: the shorter of its decimal and binary forms. Undefined if it is no quantity. */
export function canonicalQuantity(quantity: string | number): string | undefined {
  const text = String(quantity);
  if (/^[1-9]\d{0,2}$/.test(text)) return text;
  const nanos = nanosOf(text);
  if (nanos === undefined) return undefined;
  if (nanos === 0n) return '0';
  const decimal = withLargestSuffix(nanos, 1000n, DECIMAL_SUFFIXES);
  if (nanos % NANOS !== 0n) return decimal;
  const binary = withLargestSuffix(nanos / NANOS, 1024n, BINARY_SUFFIXES);
  return binary.length <= decimal.length ? binary : decimal;
}

export function amountOf(quantity: string): number {
  return Number(nanosOf(quantity) ?? 0n) / Number(NANOS);
}
