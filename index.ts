import { argsFromStackConfig } from "./components/cluster/stack.ts";
import { Cluster } from "./components/index.ts";

const args = argsFromStackConfig();

// The name is part of every URN. Changing it replaces the cluster.
const cluster = new Cluster("cluster", args);

export const { kubeconfig, oidcKubeconfig, talosconfig, talosSecrets, endpoint, dnsRecord, nodes } = cluster;
