import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { edit } from '../../support/folder.js';
import { git, run, tempFolder, writeFiles } from '../../support/cli.js';
import { golden, listFacts, RELEASED, schemaFacts, shapeFacts } from './facts.js';

// Each case takes a built checkout: a release's when it is recorded, and this one when it is tested.

async function printed(checkout, args, { exits = [0], ...options }: any = {}) {
  const { code, stdout, stderr } = await run(process.execPath, [join(checkout, 'dist/wavegate.cjs'), ...args], options);
  assert.ok(exits.includes(code), `wavegate ${args.join(' ')} exited ${code}: ${stderr}`);
  return stdout;
}

export const jsonOf = async (checkout, args, options?) =>
  JSON.parse(await printed(checkout, [...args, '-o', 'json'], options));

export const helpOf = (checkout, command: string[]) => printed(checkout, [...command, '--help']);

/** A copy, so that this project's own repository and the neighbouring fixtures play no part. */
export function copyOf(fixture, destination = tempFolder()) {
  cpSync(join(RELEASED, fixture), destination, { recursive: true });
  return destination;
}

/** The workloads of the workers that a folder under `ledgers` renders. */
export async function workersOf(checkout, ledger) {
  const { items } = await jsonOf(checkout, ['render'], { cwd: copyOf(`ledgers/${ledger}`) });
  return items.filter(({ metadata }) => metadata.annotations['wavegate.dev/role']);
}

const GRAPH = 'chat/graph.yaml';
const replacing = (from, to) => (repository) => edit(repository, GRAPH, (text) => text.replace(from, to));
const chat = () => golden('ledgers/native-at-rest/graph.yaml');
const UPGRADE = ['vllm-runtime:1.3.0', 'vllm-runtime:1.4.0'] as const;
const RESCALE = ['replicas: 4', 'replicas: 6'] as const;

const CHANGES = {
  unchanged: () => {},
  rescale: replacing(...RESCALE),
  rollout: replacing(...UPGRADE),
  install: (repository) => writeFiles(repository, { 'chat/other.yaml': chat().replace('name: chat', 'name: other') }),
  remove: (repository) => git(repository, 'rm', GRAPH),
};

/** A repository whose first commit holds a graph at rest with its ledger, and whose second holds `change`. */
async function repositoryAfter(change) {
  const repository = tempFolder();
  copyOf('ledgers/native-at-rest', join(repository, 'chat'));
  await git(repository, 'init');
  for (const step of [CHANGES.unchanged, change]) {
    await step(repository);
    await git(repository, 'add', '--all');
    await git(repository, 'commit', '--allow-empty', '--message=Change');
  }
  return repository;
}

const after = (change, args) => async (checkout) =>
  shapeFacts(await jsonOf(checkout, args, { cwd: await repositoryAfter(change) }));
const of =
  (args, { fixture = 'ledgers/native-at-rest', factsOf = shapeFacts } = {}) =>
  async (checkout) =>
    factsOf(await jsonOf(checkout, args, { cwd: copyOf(fixture) }));

const INSTALL = ['install', '--image', 'registry.example.com/wavegate:1', '--repo', 'https://git.example.com/a.git'];

/** By the name of its golden, the facts of each `-o json` output that needs no cluster, and of the schema of wavegate.yaml. */
export const OUTPUTS: Record<string, (checkout) => Promise<string[]>> = {
  ...Object.fromEntries(
    Object.entries(CHANGES).flatMap(([verdict, change]) => [
      [`plan-${verdict}`, after(change, ['plan', 'chat'])],
      [`preview-${verdict}`, after(change, ['preview', '--base', 'HEAD~1'])],
    ]),
  ),
  'plan-mid-rollout': of(['plan'], { fixture: 'ledgers/multinode-mid-rollout' }),
  hash: of(['hash']),
  render: of(['render'], { factsOf: listFacts }),
  recipe: of(['recipe'], { fixture: 'recipe' }),
  'install-argocd': of(INSTALL, { factsOf: listFacts }),
  'install-flux': of([...INSTALL, '--for', 'flux'], { factsOf: listFacts }),
  'install-patch-sidecar': of([...INSTALL, '--patch', 'sidecar']),
  'install-patch-health': of([...INSTALL, '--patch', 'health']),
  schema: async (checkout) => schemaFacts(JSON.parse(readFileSync(join(checkout, 'wavegate.schema.json'), 'utf8'))),
};

export function libraryFacts(library) {
  const source = (text) => ({ documents: text ? [parse(text)] : [], config: { namespace: 'llm' } });
  const plans = {
    unchanged: [chat(), chat()],
    rescale: [chat(), chat().replace(...RESCALE)],
    rollout: [chat(), chat().replace(...UPGRADE)],
    install: ['', chat()],
    remove: [chat(), ''],
  };
  const results = {
    render: listFacts(library.render(source(chat()), { syncer: 'flux' }), 'manifests'),
    hash: shapeFacts(library.hash(source(chat()))),
    ...Object.fromEntries(
      Object.entries(plans).map(([name, texts]) => [`plan ${name}`, shapeFacts(library.plan(...texts.map(source)))]),
    ),
  };
  assert.throws(() => library.render(source('')), library.InputError);
  return [
    ...Object.entries(library).map(([name, value]) => `exports ${name}: ${typeof value}`),
    ...Object.entries(results).flatMap(([call, facts]) => facts.map((fact) => `${call} ${fact}`)),
  ];
}
