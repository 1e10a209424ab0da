# Optional, for control planes: lets a cloud's load balancers send the traffic of Services to them.
machine:
  nodeLabels:
    node.kubernetes.io/exclude-from-external-load-balancers:
      $patch: delete
