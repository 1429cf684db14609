# On a hub: an Application for every Wavegate folder under envs/, synced to the cluster of its group.
# Register each cluster under the name of its context in wavegate.fleet.yaml: argocd cluster add CONTEXT
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: fleet
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error] # a folder with no context is an error, and goes nowhere
  syncPolicy:
    preserveResourcesOnDeletion: true
  generators:
    - plugin:
        configMapRef:
          name: wavegate-generator
        input:
          parameters:
            repoURL: https://git.example.com/platform/models.git
            revision: main
            path: envs
        requeueAfterSeconds: 60
  template:
    metadata:
      name: '{{.name}}'
      labels:
        wavegate.dev/group: '{{.group}}'
        wavegate.dev/generation: '{{.generation}}'
        wavegate.dev/phase: '{{.phase}}'
    spec:
      project: default
      source:
        repoURL: '{{.repoURL}}'
        targetRevision: main # the branch, so that a step syncs as soon as it is pushed
        path: '{{.path}}'
        plugin:
          name: wavegate
      destination:
        name: '{{.context}}'
        namespace: '{{.namespace}}'
      syncPolicy:
        automated:
          prune: true
          selfHeal: true
        retry:
          limit: 5
          refresh: true
