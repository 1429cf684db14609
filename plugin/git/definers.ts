import { posix } from 'node:path';
import { CONFIG_FILE } from '../../generators/config/config.js';
import { GRAPH_KIND, type ObjectName } from '../../generators/kube/manifest.js';
import { mayBeSource, mayDefine } from './departure.js';
import { readTexts } from './folder-at.js';
import type { TreeSnapshot } from './snapshot.js';

/** By each file that seems to define the graph, the Wavegate folders that may read it. */
export async function plainDefinersOf(graph: ObjectName, snapshot: TreeSnapshot): Promise<Map<string, string[]>> {
  const texts = await readTexts(snapshot, (await snapshot.filesMatching(GRAPH_KIND)).filter(mayBeSource));
  const files = [...texts].filter(([file, text]) => mayDefine(file, text, graph));
  const readersOf = (file: string): string[] =>
    snapshot.wavegateFolders('.').filter((folder) => snapshot.mayRead(folder, file));
  return new Map(files.map(([file]) => [file, readersOf(file)]));
}

/** The Wavegate folders whose settings seem to name a chart, even if they are broken. */
export async function chartFoldersIn(snapshot: TreeSnapshot): Promise<string[]> {
  const settings = snapshot.wavegateFolders('.').map((folder) => posix.join(folder, CONFIG_FILE));
  const texts = await readTexts(snapshot, settings);
  return [...texts].flatMap(([file, text]) => (/^[^#\n]*\bhelm["']?\s*:/m.test(text) ? posix.dirname(file) : []));
}

/** Whether a file of the folder has the graph's name as a word, as a release or a value that was meant to give it would. */
export async function mentions(snapshot: TreeSnapshot, folder: string, { name }: ObjectName): Promise<boolean> {
  const texts = await readTexts(snapshot, snapshot.filesIn([folder]).filter(mayBeSource));
  return [...texts.values()].some((text) => text.split(/[^\w.-]+/).includes(name));
}
