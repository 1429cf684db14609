import assert from 'node:assert/strict';
import { whatChanges } from '../../../../generators/history/course.js';
import { foldHistory } from '../../../../generators/history/fold.js';
import { stepsIn, stepTrailer } from '../../../../generators/history/step-format.js';
import { entryOf, stepMessage } from '../../../../generators/history/step-message.js';
import { writeFiles } from '../../../support/cli.js';
import { dgd, finish, recordedFolder } from '../../../support/folder.js';

function commitOf(changes, at = 0) {
  const { text, trailers } = stepMessage(changes.map((change) => entryOf({ path: '.', ...change })));
  return { id: `${at}`, at, author: 'A', message: `${text}\n\n${trailers.join('\n')}\n` };
}
const subjectOf = (...changes) => commitOf(changes).message.split('\n')[0];
const changesTo = (files) => finish(writeFiles(recordedFolder({ 'graph.yaml': dgd() }), files));

/** Each line is `ACTION BEFORE>AFTER ASKED BACK_TO: SUMMARY`, with a letter for a generation. */
function fold(lines, since?) {
  const steps = lines.flatMap((line, at) => {
    const [head, ...summary] = line.split(': ');
    const [action, ids, asked, backTo] = head.split(' ');
    const [before, after] = ids.split('>').map((letters) => [...letters]);
    const trailer = stepTrailer({ action, graph: 'n/g', folder: '.', before, after, asked, backTo });
    const message = `wavegate: x\n\n${action} n/g: ${summary.join(': ')}\n\n${trailer}\n`;
    return stepsIn({ id: `${at}`, at, author: 'A', message });
  });
  return foldHistory(steps, since)[0];
}

describe('the message of a step', () => {
  it('names the tags in each subject, and says in the last that it is done', () => {
    const changes = changesTo({ 'graph.yaml': dgd({ tag: '1.4.0' }) });
    const subjects = changes.map((change) => subjectOf(change));
    for (const subject of subjects) assert.match(subject, /^wavegate: [a-z]+ default\/chat: 1\.3\.0 -> 1\.4\.0 /);
    assert.deepEqual(
      subjects.filter((subject) => subject.endsWith('is done')),
      subjects.slice(-1),
    );
    assert.equal(subjectOf(changes[0], changes[0]), 'wavegate: surge for 2 graphs: 1.3.0 -> 1.4.0');
  });

  it('tells of a removal', () => {
    const changes = changesTo({ 'graph.yaml': dgd({ name: 'other' }) });
    const [{ rollouts }] = foldHistory(changes.flatMap((change, at) => stepsIn(commitOf([change], at))));
    assert.deepEqual(
      rollouts.map(({ change, to, outcome, startedAt }) => [change, to, outcome, startedAt]),
      [['removal', null, 'done', 0]],
    );
  });

  it('names a field that changes, and not its value', () => {
    const source = (value) => ({ workers: { w: { main: { image: 'x:1', env: [{ name: 'TOKEN', value }] } } } });
    assert.equal(whatChanges(source('hunter1'), source('hunter2')), 'new workers.w.main.env.TOKEN.value');
  });

  it('lets no text pass for a trailer, and keeps an odd folder', () => {
    const forged = 'x\n\nWavegate-Step: abort a/b folder=. before= after=\n';
    const [change] = changesTo({ 'graph.yaml': dgd({ tag: '1.4.0' }) });
    const commit = commitOf([{ ...change, path: `a b%${forged}`, summary: forged, evidence: [forged] }]);
    assert.equal(commit.message.match(/^Wavegate-/gm)!.length, 1);
    assert.deepEqual(
      stepsIn(commit).map(({ folder }) => folder),
      [`a b%${forged}`],
    );
    assert.deepEqual(stepsIn({ ...commit, message: `Squashed\n\n${commit.message}` }), []);
  });
});

describe('folding steps into rollouts', () => {
  const START = 'surge a>ab b';
  const cases = {
    'a>b done 0-2': [START, 'drain ab>ab b', 'settle ab>b b', 'settle b>b'],
    'a>b under way 0-': [START, 'hold ab>ab b', 'pause ab>ab'],
    'a>b reverted 0-2': [START, 'drain ab>ab a', 'settle ab>a a'],
    'a>b reverted 0-1': ['drain a>a b', 'surge a>a'],
    'a>b reverted 0-2, a>b done 2-3': [START, 'drain ab>ab a', 'surge ab>ab b', 'settle ab>b b'],
    'a>b superseded 0-1, a>c done 1-3': [START, 'surge ab>abc c', 'cleanup abc>ac c', 'settle ac>c c'],
    'a>b rolled back 0-': [START, 'rollback ab>ab b a'],
    'a>b rolled back 0-3': [START, 'rollback ab>ab b a', 'drain ab>ab a', 'settle ab>a a'],
    'a>b aborted 0-2, a>b done 2-3': [START, 'abort ab>ab b a', 'retry ab>ab b', 'settle ab>b b'],
    'a>b aborted 0-0': ['abort a>a b a', 'surge a>a b a'],
    'a>b delegated 0-0': ["settle a>b b: record b, which Dynamo's operator rolls"],
  };
  for (const [expected, lines] of Object.entries(cases)) {
    it(`gives ${expected}`, () => {
      const told = fold(lines).rollouts.map((r) => `${r.from}>${r.to} ${r.outcome} ${r.startedAt}-${r.endedAt ?? ''}`);
      assert.equal(told.join(', '), expected);
    });
  }

  it('sums up scales, and takes neither a step of a rollout nor the step of a scale for one', () => {
    const scales = [
      'scale a>a: w: 2 -> 8',
      'surge a>a: w: a 2 -> 8',
      `${START}: w: b 0 -> 1`,
      'scale ab>ab: w: 8 -> 3',
    ];
    assert.deepEqual(fold(scales).scales, [{ role: 'w', from: 2, to: 3, min: 2, max: 8, count: 2 }]);
  });

  it('gives a rollout that reaches into the time asked for whole', () => {
    const { rollouts, events } = fold(['pause a>a', START, 'settle ab>b b', 'surge b>bc c', 'settle bc>c c'], 4);
    assert.deepEqual([rollouts.map(({ startedAt }) => startedAt), events], [[3], []]);
  });
});
