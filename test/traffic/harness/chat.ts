import { once } from 'node:events';
import { request } from 'node:http';

const TOKENS = 8;
const LIMIT_MS = 30_000;

export type Outcome = { kind: 'ok' | 'cut' | 'unavailable' | 'failed'; detail?: string };

/** A request that fails at a worker still has status 200, so only the stream tells. */
function judgeStream(body): Outcome {
  const events = body.split('\n\n').slice(0, -1);
  const data = events.flatMap((event) => /^data: (.*)$/m.exec(event)?.[1] ?? []);
  const chunks = data.filter((text) => text.startsWith('{')).map((text) => JSON.parse(text));
  const isWhole = data.at(-1) === '[DONE]' && chunks.at(-1)?.usage?.completion_tokens === TOKENS;
  if (isWhole && !chunks.some(({ error }) => error)) return { kind: 'ok' };
  const hasBegun = chunks.some(({ choices }) => choices?.[0]?.delta.content);
  const error = chunks.find((chunk) => chunk.error)?.error.message;
  return { kind: hasBegun ? 'cut' : 'failed', detail: `200 ${error ?? body.slice(-200)}` };
}

/** Streams one chat completion, on a connection of its own. */
export async function chat(endpoint, model): Promise<Outcome> {
  if (!endpoint) return { kind: 'failed', detail: 'the Service has no ready endpoint' };
  const sent = request({
    ...endpoint,
    method: 'POST',
    path: '/v1/chat/completions',
    headers: { 'content-type': 'application/json' },
    agent: false,
    signal: AbortSignal.timeout(LIMIT_MS),
  });
  const question = {
    model,
    messages: [{ role: 'user', content: 'hello' }],
    max_tokens: TOKENS,
    ignore_eos: true,
    stream: true,
    stream_options: { include_usage: true },
  };
  let status;
  let body = '';
  try {
    const [response] = await once(sent.on('error', () => {}).end(JSON.stringify(question)), 'response');
    status = response.statusCode;
    for await (const text of response.setEncoding('utf8')) body += text;
  } catch (error: any) {
    if (!status) return { kind: 'failed', detail: error.code };
  }
  if (status === 200) return judgeStream(body);
  return { kind: status === 503 ? 'unavailable' : 'failed', detail: `${status} ${body.slice(0, 200)}` };
}
