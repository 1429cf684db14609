frontend:
  replicas: 2
worker:
  tag: 1.3.0
  replicas: 4
