# One worker for each 16 requests in flight. It needs an external metrics API, such as Prometheus Adapter's.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: chat-worker
spec:
  scaleTargetRef:
    apiVersion: nvidia.com/v1beta1
    kind: DynamoGraphDeploymentScalingAdapter
    name: chat-worker
  minReplicas: 1
  maxReplicas: 8
  metrics:
    - type: External
      external:
        metric:
          name: dynamo_frontend_inflight_requests
        target:
          type: AverageValue
          averageValue: "16"
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900 # A worker takes minutes to start again.
