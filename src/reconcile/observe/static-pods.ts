/** Judges a control plane's static pods: the API server, the controller manager and the scheduler. */

export const API_SERVER = "kube-apiserver";
export const COMPONENTS = [API_SERVER, "kube-controller-manager", "kube-scheduler"];

export interface StaticPod {
  name: string;
  /** When Talos last changed the pod's spec. Like `startedAt`, it is by the node's clock. */
  definedAt: number;
  /** Missing for 30 s or more after a boot, in which Talos itself reports no problem. */
  status?: {
    ready: boolean;
    /** Missing while its container does not run. */
    startedAt?: number;
    restarts: number;
  };
}

function problemOf({ name, definedAt, status }: StaticPod): string[] {
  if (!status) return [`${name} has not started`];
  if (!status.ready || status.startedAt === undefined) return [`${name} is not ready`];
  return status.startedAt < definedAt ? [`${name} still runs the old config`] : [];
}

/** A config can turn the other two off, but every control plane has an API server. */
export function staticPodProblems(pods: StaticPod[]): string[] {
  return pods.some(({ name }) => name === API_SERVER) ? pods.flatMap(problemOf) : [`${API_SERVER} has not started`];
}
