export interface ObjectName {
  readonly namespace: string;
  readonly name: string;
}

export function namespacedName({
  namespace = '',
  name,
}: {
  readonly namespace?: string;
  readonly name: string;
}): string {
  return `${namespace}/${name}`;
}
