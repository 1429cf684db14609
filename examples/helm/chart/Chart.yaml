apiVersion: v2
name: dynamo-graph
description: A Dynamo frontend and its vLLM workers
version: 0.1.0
