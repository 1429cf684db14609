import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { stepTrailer } from '../../generators/history/step-format.js';
import { git, isolatedEnv, tempFolder, wavegate } from '../support/cli.js';
import { compared, sideBySide, wavegateCommand } from './measure.js';

const [COMMITS, FOLDERS, STEPS] = [10_000, 100, 9];

const idOf = (version) => createHash('sha256').update(`${version}`).digest('hex').slice(0, 8);
const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;

/** Each rollout is a person's commit and nine steps, which name it as `sourceEdit`. */
function commitAt(at, sourceEdit) {
  const [rollout, step] = [Math.floor(at / (STEPS + 1)), at % (STEPS + 1)];
  const [folder, version] = [`envs/f${rollout % FOLDERS}`, Math.floor(rollout / FOLDERS)];
  const [old, asked, change] = [idOf(version), idOf(version + 1), `1.${version}.0 -> 1.${version + 1}.0`];
  const action = step === STEPS ? 'settle' : step % 2 ? 'surge' : 'drain';
  const [before, after] = [step === 1 ? [old] : [old, asked], step === STEPS ? [asked] : [old, asked]];
  const facts = { action, graph: 'llm/chat', folder, sequence: at, before, after, asked, sourceEdit };
  const summary = `decode: ${asked} ${step - 1} -> ${step}`;
  const message = [
    `wavegate: ${action} llm/chat: ${change} (${summary})\n`,
    `${action} llm/chat: ${summary} (sequence ${at})`,
    `- step ${at - 1} is live\n- decode: 4 replicas held, 5 after this step, ceiling 5\n- rolls ${change}\n`,
    `${stepTrailer(facts)}\nWavegate-Attempt: ${idOf(at)}\n`,
  ].join('\n');
  const [text, file] = step ? [message, '.wavegate/llm.chat/state.json'] : [`Upgrade ${folder}\n`, 'graph.yaml'];
  const committer = `committer Someone <someone@example.com> ${1_700_000_000 + 60 * at} +0000`;
  return `commit refs/heads/main\nmark :1\n${committer}\n${data(text)}M 100644 inline ${folder}/${file}\n${data(`${at}`)}\n`;
}

async function repository() {
  const cwd = tempFolder();
  await git(cwd, 'init');
  const importer = spawn('git', ['fast-import', '--quiet'], { cwd, env: isolatedEnv() });
  const answers = createInterface(importer.stdout)[Symbol.asyncIterator]();
  let sourceEdit;
  for (let at = 0; at < COMMITS; at++) {
    importer.stdin.write(commitAt(at, sourceEdit));
    if (at % (STEPS + 1) > 0) continue;
    importer.stdin.write('get-mark :1\n');
    sourceEdit = (await answers.next()).value;
  }
  importer.stdin.end();
  await once(importer, 'close');
  const { graphs } = JSON.parse((await wavegate(['history', '--recursive', '-o', 'json'], { cwd })).stdout);
  const done = graphs.flatMap(({ rollouts }) => rollouts).filter((one) => one.outcome === 'done' && one.source.author);
  assert.equal(done.length, COMMITS / (STEPS + 1));
  return cwd;
}

export async function history() {
  const cwd = await repository();
  const [ms, plainMs, filesMs] = await sideBySide(
    [
      { ...wavegateCommand('history', '--recursive'), cwd },
      { program: 'git', args: ['log'], cwd },
      { program: 'git', args: ['log', '--', 'envs'], cwd },
    ],
    7,
  );
  const work = '`history --recursive`, 10,000 commits';
  return [
    compared(work, ms, { name: '`git log`', ms: plainMs }, 3),
    compared(`${work}, against \`git log -- envs\``, ms, { name: '', ms: filesMs }),
  ];
}
