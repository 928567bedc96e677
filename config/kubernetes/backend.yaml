# The account for your backend's pods. It may allocate relays, and nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lockstepd-backend
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lockstepd-backend
rules:
  - {apiGroups: [allocation.agones.dev], resources: [gameserverallocations], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lockstepd-backend
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lockstepd-backend}
subjects:
  - {kind: ServiceAccount, name: lockstepd-backend}
