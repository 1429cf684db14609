export interface GraphName {
  readonly namespace: string;
  readonly name: string;
}

export function keyOf({ namespace, name }: GraphName): string {
  return `${namespace}/${name}`;
}
