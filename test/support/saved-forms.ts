import { parseDocuments } from '../../plugin/yaml/parse.js';
import { printYaml } from '../../plugin/yaml/print.js';

export const valueOf = (text): any => parseDocuments(text, 'sample')[0]!.value;

export const ANY_FILE = {
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'a byte order mark': (text) => `\ufeff${text}`,
  'UTF-16, as PowerShell redirects': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  comments: (text) => `# Top.\n${text.replace(/^\w+:$/gm, '$& # Beside.')}# End.`,
  'empty documents': (text) => `---\n---\n# None.\n---\n${text}...\n---\n`,
  JSON: (text) => JSON.stringify(valueOf(text)),
  'JSON with tabs': (text) => JSON.stringify(valueOf(text), undefined, '\t'),
};

export function exported(text) {
  const { metadata, ...graph } = valueOf(text);
  const live = {
    ...graph,
    metadata: {
      ...metadata,
      namespace: 'default',
      uid: '0b6f',
      generation: 3,
      resourceVersion: '812',
      creationTimestamp: '2026-01-01T00:00:00Z',
      finalizers: ['nvidia.com/finalizer'],
      managedFields: [{ manager: 'kubectl', fieldsV1: { 'f:spec': {} } }],
      labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' },
      annotations: {
        'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(graph),
        'argocd.argoproj.io/tracking-id': 'apps:nvidia.com/DynamoGraphDeployment:default/chat',
      },
    },
    status: { state: 'successful' },
  };
  return printYaml({ apiVersion: 'v1', items: [live], kind: 'List', metadata: { resourceVersion: '' } });
}
