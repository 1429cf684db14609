# One folder of graphs, rendered by the Wavegate plugin.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: chat
  namespace: argocd
  finalizers:
    # With this, `onDelete` in the folder's wavegate.yaml decides what deleting the Application does.
    - resources-finalizer.argocd.argoproj.io
spec:
  project: default
  revisionHistoryLimit: 50 # a rollout takes about 8 syncs
  source:
    repoURL: https://git.example.com/platform/models.git
    targetRevision: main
    path: graphs/chat
    plugin:
      name: wavegate
  destination:
    server: https://kubernetes.default.svc
    namespace: inference # the same as `namespace` in wavegate.yaml
  syncPolicy:
    automated:
      prune: true # a drained generation goes by pruning
      selfHeal: true
    retry:
      limit: 5
      refresh: true # a retry takes the newest commit, so a fix does not wait for the retries to run out
