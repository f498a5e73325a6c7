# Mixtral on 8 nodes of 8 GPUs. The Service gives pod 0 the name that the others meet at.
apiVersion: v1
kind: Service
metadata: {name: mixtral}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {batch.kubernetes.io/job-name: mixtral}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: mixtral
  annotations:
    podfit.io/job: |
      {"model": "Mixtral-8x7B", "ranks": 64, "global_batch": 256, "seq_len": 4096,
       "parallel": {"pp": 4, "tp": 2, "etp": 2, "ep": 8}}
    podfit.io/options: '{"effort": "best"}'
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  template:
    spec:
      schedulingGates: [{name: podfit.io/placement}]
      subdomain: mixtral
      restartPolicy: Never
      containers:
        - name: trainer
          image: trainer:1.0
          command: [torchrun, --nnodes=8, --nproc_per_node=8, "--node_rank=$(JOB_COMPLETION_INDEX)",
                    --master_addr=mixtral-0.mixtral, train.py]
          resources:
            limits: {nvidia.com/gpu: 8}
