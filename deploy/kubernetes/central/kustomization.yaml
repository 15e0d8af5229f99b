apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [broker.yaml, postgres.yaml]
configMapGenerator:
  - name: central-broker
    literals:
      - |-
        mosquitto.conf=listener 1883
        allow_anonymous false
        password_file /secrets/passwords
