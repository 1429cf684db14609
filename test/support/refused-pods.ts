const other = (fields) => ({ pod: { initContainers: [{ name: 'fetch', image: 'a', ...fields }] } });
const mount = { name: 'shared-memory', mountPath: '/a' };

/** What an API server refuses in a pod, as the fields of a component, with the error that comes first. */
export const REFUSED_PODS: [any, RegExp][] = [
  [{ pod: { volumes: [{ name: 'v'.repeat(70), emptyDir: {} }] } }, /volumes: "v{70}" is not a volume name/],
  [{ pod: { volumes: [{ name: 'models.v2', emptyDir: {} }] } }, /"models.v2" is not a volume name/],
  [{ pod: { resourceClaims: [{ name: 'GPU', resourceClaimName: 'a' }] } }, /"GPU" is not a claim name/],
  [{ pod: { hostname: 'a.b' } }, /hostname: "a.b" is not a hostname/],
  [other({ name: 'fetch_model' }), /"fetch_model" is not a container name/],
  [other({ volumeMounts: [mount, mount] }), /mount path "\/a" is used twice/],
  [{ main: { ports: [{ name: 'prometheus-metrics', containerPort: 1 }] } }, /is not a port name/],
  [{ main: { ports: [1, 2].map((containerPort) => ({ name: 'a', containerPort })) } }, /port name "a" is used twice/],
  [{ main: { ports: [{ containerPort: 70000 }] } }, /70000 is not a port/],
  [{ main: { livenessProbe: { exec: { command: ['a'] }, tcpSocket: { port: 1 } } } }, /exec and tcpSocket: keep one/],
];
