# One airport's daemon with its own broker. An overlay names it and supplies the ConfigMap `airport`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [advisor.yaml]
