export interface ObjectName {
  readonly namespace: string;
  readonly name: string;
}

export function namespacedName({ namespace, name }: ObjectName): string {
  return `${namespace}/${name}`;
}
