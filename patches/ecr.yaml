# Optional, for AWS pools: lets the kubelet pull from private ECR repositories with the node's role.
machine:
  kubelet:
    credentialProviderConfig:
      apiVersion: kubelet.config.k8s.io/v1
      kind: CredentialProviderConfig
      providers:
        - name: ecr-credential-provider
          apiVersion: credentialprovider.kubelet.k8s.io/v1
          # An ECR token is good for 12 hours.
          defaultCacheDuration: 6h
          matchImages: ["*.dkr.ecr.*.amazonaws.com", "*.dkr.ecr-fips.*.amazonaws.com", "*.dkr.ecr.*.amazonaws.com.cn"]
