# No worker at night, and by day one for each 16 requests in flight.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: chat-worker
spec:
  scaleTargetRef:
    apiVersion: nvidia.com/v1beta1
    kind: DynamoGraphDeploymentScalingAdapter
    name: chat-worker
  minReplicaCount: 0
  maxReplicaCount: 8
  cooldownPeriod: 900
  triggers:
    # A frontend with no worker refuses requests at once, so they cannot wake the graph.
    - type: cron
      metadata:
        timezone: Europe/Berlin
        start: 0 7 * * *
        end: 0 20 * * *
        desiredReplicas: "1"
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: sum(dynamo_frontend_inflight_requests{namespace="llm"})
        threshold: "16"
