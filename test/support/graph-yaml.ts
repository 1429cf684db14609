/** A small DynamoGraphDeployment: a frontend and one role of workers. */
export const graphYaml = (name, { tag = '1.3.0', replicas = 2 } = {}) => `apiVersion: nvidia.com/v1alpha1
kind: DynamoGraphDeployment
metadata:
  name: ${name}
spec:
  services:
    Frontend:
      componentType: frontend
      extraPodSpec:
        mainContainer: {image: registry.example.com/runtime:1.3.0}
    worker:
      componentType: worker
      replicas: ${replicas}
      resources:
        limits: {gpu: "1"}
      extraPodSpec:
        mainContainer:
          image: registry.example.com/runtime:${tag}
          command: [python3, -m, dynamo.vllm]
`;
