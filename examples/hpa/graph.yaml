# The workers have an adapter, chat-worker, and no count: that is the autoscaler's.
apiVersion: nvidia.com/v1beta1
kind: DynamoGraphDeployment
metadata:
  name: chat
spec:
  components:
    - name: frontend
      type: frontend
      podTemplate:
        spec:
          containers:
            - name: main
              image: nvcr.io/nvidia/ai-dynamo/dynamo-frontend:1.3.0
    - name: worker
      type: worker
      scalingAdapter: {}
      podTemplate:
        spec:
          terminationGracePeriodSeconds: 900
          containers:
            - name: main
              image: nvcr.io/nvidia/ai-dynamo/vllm-runtime:1.3.0
              command: [python3, -m, dynamo.vllm]
              args: [--model, Qwen/Qwen3-8B]
              resources:
                limits:
                  nvidia.com/gpu: 1
