model: Qwen/Qwen3-8B
frontend:
  image: nvcr.io/nvidia/ai-dynamo/dynamo-frontend
  tag: 1.3.0
  replicas: 1
worker:
  image: nvcr.io/nvidia/ai-dynamo/vllm-runtime
  tag: 1.3.0
  replicas: 1
  gpus: 1
