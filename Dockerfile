# One image for the Argo CD sidecar, `advance`, the generator and the gate Job.
# The image itself has not been built: docs/testing.md says which of these steps run without an engine.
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

# Helm publishes archives, and no image.
FROM ${NODE_IMAGE} AS helm
ARG TARGETARCH
ADD https://get.helm.sh/helm-v4.2.0-linux-${TARGETARCH}.tar.gz /helm.tar.gz
RUN sha256sum /helm.tar.gz | grep -e 97dbeb971be4ac4b27e3839976d9564c0fb35c6f3b1da89dd1e292d236af4096 \
                                  -e 1f8de130dfbd04de64978e7b852a7a547be1404956a366608276d2520b678670 \
 && tar -xzf /helm.tar.gz -C / --no-same-owner --strip-components=1 linux-${TARGETARCH}/helm

FROM ${NODE_IMAGE}
# ssh refuses to run for a uid that has no account. tini reaps what Git leaves behind.
# Charts are rendered in two time zones, to find those that print the date.
RUN groupadd --gid 999 wavegate \
 && useradd --uid 999 --gid 999 --home-dir /tmp --no-create-home wavegate \
 && apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini tzdata \
 && rm -rf /var/lib/apt/lists/* \
 && ln -s /opt/wavegate/dist/wavegate.cjs /usr/local/bin/wavegate
COPY --from=registry.k8s.io/kustomize/kustomize:v5.8.1 /app/kustomize /usr/local/bin/kustomize
COPY --from=helm /helm /usr/local/bin/helm
COPY --from=build /opt/wavegate/node_modules /opt/wavegate/node_modules
COPY --from=build /opt/wavegate/dist /opt/wavegate/dist
COPY plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
USER 999:999
ENTRYPOINT ["tini", "--", "wavegate"]
