import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { tempFolder } from './cli.js';

/** A webhook on loopback, and the file that holds its URL. `answer` may be replaced. */
export async function startReceiver(signal: AbortSignal) {
  const server = createServer(async (request, response) => {
    const body: any = await json(request).catch(() => undefined);
    if (!body) return;
    receiver.posts.push({ ...body, path: request.url, authorization: request.headers.authorization });
    receiver.answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  signal.addEventListener('abort', () => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as any).port}/s3cret`;
  const folder = tempFolder({ url: `${url}\n` });
  const answer = (response): unknown => response.end('ok');
  const receiver = { url, folder, file: join(folder, 'url'), posts: [] as any[], answer };
  return receiver;
}
