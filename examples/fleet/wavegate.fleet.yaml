# Keep this file at the top of the repository.
version: 1
syncerContext: hub # Argo CD's Applications are here. Leave it out if each cluster has its own syncer.
groups:
  - name: staging
    path: envs/staging
    context: staging
  - name: production
    path: envs/production
    context: production
    gpus: 16 # The graphs take 12 at rest, so they roll in turn.
    after: [staging]
    window: {cron: "0 9 * * 1-4", seconds: 21600, timeZone: Europe/Berlin}
