/** How long kube-proxy takes to follow an EndpointSlice. */
const LAG_MS = 500;

/** A stand-in kube-proxy for one Service. Gives a function that picks its ready endpoints in turn. */
export async function followService({ world, namespace }, name, signal) {
  const selector = `labelSelector=kubernetes.io/service-name=${name}`;
  const path = `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices?${selector}`;
  const readyOf = ({ endpoints, ports }) =>
    (endpoints ?? [])
      .filter(({ conditions }) => conditions.ready)
      .map(({ addresses }) => ({ host: addresses[0], port: ports[0].port }));
  const bySlice = new Map<string, object[]>();
  let lagMs = 0;
  await world.plane.watch(path, signal, (slice, previous) => {
    const follow = () => bySlice.set((slice ?? previous).metadata.uid, slice ? readyOf(slice) : []);
    if (lagMs) setTimeout(follow, lagMs);
    else follow();
  });
  lagMs = LAG_MS;
  let turn = 0;
  return () => {
    const ready = [...bySlice.values()].flat();
    return ready[turn++ % ready.length];
  };
}
