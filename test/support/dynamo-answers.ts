import { once } from 'node:events';
import { createServer } from 'node:http';

const ENGINES = {
  vllm: ['vllm:', 'inter_token_latency_seconds'],
  sglang: ['sglang:', 'inter_token_latency_seconds'],
  trtllm: ['trtllm_', 'time_per_output_token_seconds'],
};

/** A worker's `/metrics`. `raised` requests ended in an error of the engine's. Times are means, in seconds. */
export function metricsText(
  requests,
  { engine = 'vllm', raised = 0, ttft = 0.25, itl = 0.03125, model = 'chat' } = {},
) {
  const [prefix, itlName] = ENGINES[engine];
  const [label, finished] = [`model=${JSON.stringify(model)}`, requests - raised];
  return `# HELP dynamo_component_request_duration_seconds Time spent on requests
dynamo_component_request_duration_seconds_count{dynamo_endpoint="generate",${label}} ${requests}
dynamo_component_request_duration_seconds_count{dynamo_endpoint="clear_kv_blocks",${label}} 7
${prefix}e2e_request_latency_seconds_count{${label}} ${finished}
${prefix}time_to_first_token_seconds_bucket{le="+Inf",${label}} ${finished}
${prefix}time_to_first_token_seconds_sum{${label}} ${finished * ttft}
${prefix}time_to_first_token_seconds_count{${label}} ${finished}
${prefix}${itlName}_sum{${label}} ${finished * 10 * itl}
${prefix}${itlName}_count{${label}} ${finished * 10}
`;
}

/** By title: what is said of a server that answers so, and how it does. */
export const MISBEHAVIOURS: Record<string, [RegExp, (response) => unknown]> = {
  'sends garbage': [/its answer is not/, (response) => response.end('\u001b[2Jhush\0')],
  redirects: [/it answered HTTP 302/, (response) => response.writeHead(302, 'hush', { location: '/moved' }).end()],
  'switches protocols': [
    /it answered HTTP 101/,
    ({ socket }) => socket.write('HTTP/1.1 101 hush\r\nConnection: Upgrade\r\nUpgrade: hush\r\n\r\n'),
  ],
  'never stops sending': [
    /its answer is over 4 MiB/,
    (response) => {
      const more = () => response.write('hush\n'.repeat(20_000));
      response.on('drain', more);
      more();
    },
  ],
  'breaks off': [/it cannot be reached \(ECONNRESET\)/, (response) => response.write('hush', () => response.destroy())],
  hangs: [/it gave no answer within 5 s/, () => {}],
};

/** A server on loopback. `answer(response, path)` can be replaced, and `asked` lists the paths. */
export async function serve(answer: (response, path) => unknown, signal: AbortSignal) {
  const server = createServer(({ url }, response) => {
    mock.asked.push(url!);
    mock.answer(response, url);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  signal.addEventListener('abort', () => server.close().closeAllConnections());
  const mock = { answer, asked: [] as string[], port: (server.address() as any).port as number };
  return mock;
}
