# Flux follows Wavegate's own branch, on which `advance` commits each step with its rendered output.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: models
  namespace: flux-system
spec:
  url: https://git.example.com/platform/models.git
  ref:
    branch: wavegate
  interval: 1m
  secretRef:
    name: models
---
# Optional, and nothing is applied from it. If a Receiver tells it of each push, `advance` starts at once, not at its next fetch.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: models-source
  namespace: flux-system
spec:
  url: https://git.example.com/platform/models.git
  ref:
    branch: main
  interval: 10m
  secretRef:
    name: models
---
# One Kustomization for each Wavegate folder, with all its generations.
# Add no postBuild, images or patches: they would change running generations, and so restart their pods.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: chat
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: models
  path: ./rendered/graphs/chat
  interval: 10m
  retryInterval: 30s
  prune: true # a drained generation goes by pruning
  wait: false # waiting for pods that never start would hold back the fix
  deletionPolicy: Orphan # for `onDelete: retain`; use Delete for `onDelete: delete`
