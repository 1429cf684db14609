import assert from 'node:assert/strict';
import { git } from '../support/cli.js';
import { startReceiver } from '../support/receiver.js';
import { createAdvancer } from './harness/advancer.js';
import { decode } from './harness/graph-source.js';
import { scenario } from './harness/scenario.js';
import { order } from './harness/user.js';

const ON_FLUX = ['--branch', 'rendered', '--for', 'flux'];
const graph = (image) => decode(image, { replicas: 2 });
const eventsAt = ({ posts }) => posts.map(({ event }) => event);

describe('notifications', () => {
  const held = { flux: {}, config: { rollout: { steps: [{ replicas: 1 }] } } };
  scenario('come once on Flux, from two processes, through kill -9 and from a single run', held, async (s) => {
    const receiver = await startReceiver(s.signal);
    const args = ['--notify-url-file', receiver.file];
    const told = (count) => s.until(`${count} notifications`, () => receiver.posts.length >= count);
    await s.deploy(graph('a'));
    await s.advance.stop();
    const second = createAdvancer(s, [s.path, ...ON_FLUX]);
    await Promise.all([s.advance.start({ args }), second.start({ args })]);

    await s.edit(graph('b'));
    await told(2);
    await Promise.all([s.advance.stop('SIGKILL'), second.stop('SIGKILL')]);
    await order(s, 'advance', ...ON_FLUX, ...args);
    await order(s, 'abort', '--branch', 'rendered');
    await order(s, 'advance', ...ON_FLUX, ...args);
    assert.deepEqual(eventsAt(receiver), ['started', 'awaiting-promotion', 'going-back']);

    await Promise.all([s.advance.start({ args }), second.start({ args })]);
    await told(4);
    await Promise.all([s.advance.stop(), second.stop()]);
    assert.deepEqual(eventsAt(receiver).slice(3), ['went-back']);
    assert.equal(new Set(receiver.posts.map(({ id }) => id)).size, 4);
    const { text, commit } = receiver.posts[1];
    assert.match(text, /llm in apps\/llm waits for promote: a -&gt; b\n.*\nNext: wavegate promote .*--branch rendered/);
    assert.match(await git(s.repository.remote, 'show', commit), /"AwaitingPromotion"/);
  });

  scenario('leave no note unless asked for, and hold up no step on Argo CD', {}, async (s) => {
    const receiver = await startReceiver(s.signal);
    // One replica, so that the rollout ends well within the minute for which a post is tried.
    const single = (image) => decode(image, { replicas: 1 });
    await s.deploy(single('a'));
    await s.rollTo(single('b'));
    await s.advance.stop();
    assert.doesNotMatch(await git(s.repository.remote, 'log', '--patch', 'main'), /notifi/);

    const { answer } = receiver;
    receiver.answer = () => {};
    await s.advance.start({ args: ['--notify-url-file', receiver.file] });
    await s.rollTo(single('c'));
    assert.doesNotMatch(s.advance.output(), /gave up/);
    receiver.answer = answer;
    await s.until('the end to be told', () => eventsAt(receiver).includes('done'));
    assert.match(eventsAt(receiver).join(), /^(started,){2,6}done$/);
    assert.equal(new Set(receiver.posts.map(({ id }) => id)).size, 2);
    assert.doesNotMatch(s.advance.output(), /s3cret/);
  });
});
