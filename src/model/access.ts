/** A certificate and its key, each as base64 of PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

/** What an action needs to issue its own short-lived credentials for a cluster of this stack. */
export interface ClusterAccess {
  cluster: string;
  authorities: { k8s: KeyPair };
  /** The URLs at which the Kubernetes API may answer, the preferred one first. */
  apiUrls: string[];
}
