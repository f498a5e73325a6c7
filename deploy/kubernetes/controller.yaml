# The controller, with the least rights that it needs. See docs/kubernetes.md.
apiVersion: v1
kind: ServiceAccount
metadata: {name: podfit-controller, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: podfit-controller}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: podfit-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podfit-controller}
subjects: [{kind: ServiceAccount, name: podfit-controller, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: podfit-controller, namespace: kube-system}
rules:
  # The right to create cannot be limited to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podfit-controller]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: podfit-controller, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: podfit-controller}
subjects: [{kind: ServiceAccount, name: podfit-controller, namespace: kube-system}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: podfit-controller, namespace: kube-system}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: podfit-controller}
  template:
    metadata:
      labels: {app.kubernetes.io/name: podfit-controller}
    spec:
      serviceAccountName: podfit-controller
      containers:
        - name: controller
          image: podfit:latest  # built from the Containerfile beside this
          args: [controller, --threads=2]
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 4Gi}  # A search may take 2 GiB.
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
