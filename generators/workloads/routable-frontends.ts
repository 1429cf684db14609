import { fieldsOf } from '../base/records.js';
import type { DynamoContainer, Graph } from '../graph/model.js';
import { HTTP_PORT } from './defaults.js';

const MOST_WAIT_SECONDS = 60;
/** Long enough for proxies and load balancers to learn that the endpoint has gone. */
const LINGER_SECONDS = 10;

/** It always succeeds: a frontend must also start beside no worker at all, as on a first install. */
function awaitModels(port: number): string {
  return `import http.client, json, time
end = time.monotonic() + ${MOST_WAIT_SECONDS}
while time.monotonic() < end:
    try:
        frontend = http.client.HTTPConnection("localhost", ${port}, timeout=2)
        frontend.request("GET", "/v1/models")
        if json.load(frontend.getresponse())["data"]:
            break
    except Exception:
        pass
    time.sleep(0.5)
`;
}

/** A frontend's /health passes before it knows any model, and it stops listening as soon as it is told to. */
function withGates(main: DynamoContainer): DynamoContainer {
  const [program = ''] = main.command ?? [];
  const python = /(^|\/)python[\d.]*$/.test(program) ? program : 'python3';
  const running = (script: string): object => ({ exec: { command: [python, '-c', script] } });
  const { containerPort } = fieldsOf(main.ports?.find((port) => fieldsOf(port).name === HTTP_PORT.name) ?? HTTP_PORT);
  const gate = running(awaitModels(Number(containerPort)));
  return {
    startupProbe: { ...gate, periodSeconds: 1, timeoutSeconds: MOST_WAIT_SECONDS + 30, failureThreshold: 3 },
    ...main,
    lifecycle: {
      ...(main.startupProbe !== undefined && { postStart: gate }),
      preStop: running(`import time; time.sleep(${LINGER_SECONDS})`),
      ...fieldsOf(main.lifecycle),
    },
  };
}

/** The user's own probe and hooks are kept. */
export function withRoutableFrontends(graph: Graph): Graph {
  const components = graph.components.map((component) => {
    const { spec } = component;
    return spec.type === 'frontend' ? { ...component, spec: { ...spec, main: withGates(spec.main) } } : component;
  });
  return { ...graph, components };
}
