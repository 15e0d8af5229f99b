# The central broker and database, and one overlay for each airport. See docs/many-airports.md for the secrets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: adsb-advisor
resources: [central, kwvi]
