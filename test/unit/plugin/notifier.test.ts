import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Notifier } from '../../../plugin/controller/notifier.js';
import { notificationOf } from '../../../plugin/reports/notification.js';
import { postJson, readWebhookUrl } from '../../../plugin/system/webhook.js';
import { tempFolder, writeFiles } from '../../support/cli.js';
import { startReceiver } from '../../support/receiver.js';

const notice = (id, words = 'chat'): any => ({
  id,
  kind: 'stalled',
  change: words,
  message: words,
  details: [words],
  status: { path: words, namespace: 'llm', name: words, reason: 'BudgetTooSmall' },
});

describe('a notification', () => {
  let stop: AbortController;
  beforeEach(() => void (stop = new AbortController()));
  afterEach(() => stop.abort());

  it('keeps markup and mentions as text', () => {
    const words = '<!channel> <@U1> @here <https://a.example|b> &lt;\n\x1b[2J';
    const { text, mrkdwn, name } = notificationOf(notice('1', words), undefined, {}) as any;
    assert.doesNotMatch(text, /[<>]|@\w|&(?!amp;|lt;|gt;)|[^\P{Cc}\n]/u);
    assert.match(text, /&lt;!channel&gt;.*&amp;lt;/);
    assert.deepEqual([text.split('\n').length, mrkdwn, name], [4, false, words]);
  });

  it('keeps its place and its id through a retry, and goes to the URL that the file has by then', async () => {
    const receiver = await startReceiver(stop.signal);
    receiver.answer = (response) => {
      writeFiles(receiver.folder, { url: `${receiver.url.replace('//', '//me:p%40ss@')}-rotated` });
      response.writeHead(receiver.posts.length === 1 ? 429 : 200).end('ok');
    };
    const notifier = new Notifier(receiver.file, {});
    notifier.send([{ notice: notice('1') }, {}, { notice: notice('2') }] as any, 'abc');
    await notifier.close();
    const seen = receiver.posts.map(({ id, path }) => `${id} ${path}`);
    assert.deepEqual(seen, ['1 /s3cret', '1 /s3cret-rotated', '2 /s3cret-rotated']);
    assert.equal(receiver.posts[2].authorization, `Basic ${btoa('me:p@ss')}`);
  });

  for (const status of [302, 404]) {
    it(`is not sent again after HTTP ${status}, whose body is not repeated`, async () => {
      const receiver = await startReceiver(stop.signal);
      receiver.answer = (response) => response.writeHead(status, { location: receiver.url }).write(receiver.url);
      await assert.rejects(postJson(receiver.file, {}, stop.signal), {
        message: `the endpoint answered HTTP ${status}`,
      });
      assert.equal(receiver.posts.length, 1);
    });
  }

  it('names no URL when the endpoint hangs up or hangs', async () => {
    const receiver = await startReceiver(stop.signal);
    function post(answer) {
      const ending = new AbortController();
      // Timed from the post's arrival, which a busy machine may delay.
      receiver.answer = (response) => (answer(response), setTimeout(() => ending.abort(), 500));
      return postJson(receiver.file, {}, ending.signal);
    }
    const [hangUp, hang] = [(response) => response.destroy(), () => {}];
    await assert.rejects(post(hangUp), /^Error: the endpoint cannot be reached \(\w+\)$/);
    await assert.rejects(post(hang), { message: 'the endpoint gave no answer in time' });
  });

  it('needs a file with one URL, and repeats neither the file nor its name', () => {
    const folder = tempFolder({ s3cret: 's3cret', two: 'http://127.0.0.1/s3cret\nb', ftp: 'ftp://127.0.0.1/s3cret' });
    for (const name of ['s3cret', 'two', 'ftp', '.', 'https://s3cret'])
      assert.throws(() => readWebhookUrl(join(folder, name)), /^(?!.*s3cret).*--notify-url-file/);
  });
});
