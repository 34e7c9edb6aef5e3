# All that Wakeherd needs in a cluster: kubectl apply -f rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata: { name: wakeherd, namespace: kube-system }
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: wakeherd
  namespace: kube-system
  annotations: { kubernetes.io/service-account.name: wakeherd }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: wakeherd }
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch] }
  - { apiGroups: [""], resources: [pods, persistentvolumes], verbs: [list, watch] }
  - { apiGroups: [""], resources: [pods/eviction], verbs: [create] }
  - { apiGroups: [apps], resources: [daemonsets], verbs: [list, watch] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: wakeherd }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: wakeherd }
subjects:
  - { kind: ServiceAccount, name: wakeherd, namespace: kube-system }
