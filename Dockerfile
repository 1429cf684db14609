# One image for the Argo CD sidecar, `advance`, the generator and the gate Job.
# The tests run its commands as uid 999 on read-only folders, but the image itself has not been built.
ARG NODE_IMAGE=node:24-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /opt/wavegate
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY generators generators
COPY plugin plugin
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM ${NODE_IMAGE}
# ssh refuses to run for a uid that has no account. tini reaps what Git leaves behind.
RUN groupadd --gid 999 wavegate \
 && useradd --uid 999 --gid 999 --home-dir /tmp --no-create-home wavegate \
 && apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
 && rm -rf /var/lib/apt/lists/* \
 && ln -s /opt/wavegate/dist/wavegate.cjs /usr/local/bin/wavegate
COPY --from=registry.k8s.io/kustomize/kustomize:v5.8.1 /app/kustomize /usr/local/bin/kustomize
COPY --from=build /opt/wavegate/node_modules /opt/wavegate/node_modules
COPY --from=build /opt/wavegate/dist /opt/wavegate/dist
COPY plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
USER 999:999
ENTRYPOINT ["tini", "--", "wavegate"]
