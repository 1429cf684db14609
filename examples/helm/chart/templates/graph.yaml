apiVersion: nvidia.com/v1beta1
kind: DynamoGraphDeployment
metadata:
  name: {{ .Release.Name }}
spec:
  labels:
    app.kubernetes.io/name: {{ .Chart.Name }}
    helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
  components:
    - name: frontend
      type: frontend
      replicas: {{ .Values.frontend.replicas }}
      podTemplate:
        spec:
          containers:
            - name: main
              image: {{ .Values.frontend.image }}:{{ .Values.frontend.tag }}
    - name: worker
      type: worker
      replicas: {{ .Values.worker.replicas }}
      podTemplate:
        spec:
          terminationGracePeriodSeconds: 900
          containers:
            - name: main
              image: {{ .Values.worker.image }}:{{ .Values.worker.tag }}
              command: [python3, -m, dynamo.vllm]
              args: [--model, {{ .Values.model | quote }}]
              resources:
                limits:
                  nvidia.com/gpu: {{ .Values.worker.gpus }}
