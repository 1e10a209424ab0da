/** etcd's database as a file, and the restore from one. The content is JSON, in the frame that etcd's files have. */
import { createHash } from "node:crypto";
import { type Data, refuse } from "../data.ts";
import type { Cluster, KubeNode } from "./cluster.ts";
import type { Machine } from "./machine.ts";
import type { World } from "./world.ts";

const PAGE = 4096;

interface Content {
  nodes: [string, Omit<KubeNode, "alive">][];
  objects: [string, Data][];
}

const sha256 = (bytes: Buffer): Buffer => createHash("sha256").update(bytes).digest();

/** The CA's certificate is in it as plain text, as the ConfigMap kube-root-ca.crt is in a real one. */
export function databaseOf({ nodes, objects, ca }: Cluster): Buffer {
  const content: Content = { nodes: [...nodes], objects: [...objects] };
  const bytes = Buffer.concat([Buffer.from(`${JSON.stringify(content)}\n`), Buffer.from(ca, "base64")]);
  return Buffer.concat([bytes], Math.ceil(bytes.length / PAGE) * PAGE);
}

export function snapshotOf(cluster: Cluster): Buffer {
  const database = databaseOf(cluster);
  return Buffer.concat([database, sha256(database)]);
}

/** `talosctl bootstrap --recover-from`. Talos accepts any file, and etcd then starts as a cluster of one member. */
export function recover(world: World, machine: Machine, cluster: Cluster, snapshot: Buffer): void {
  if (machine.hasEtcdData) refuse("rpc error: code = AlreadyExists desc = etcd data directory is not empty");
  const machines = [...world.machines].filter((other) => other.cluster === cluster);
  const rival = machines.find((other) => other.hasEtcdData && other.powered);
  if (rival) world.violate(`etcd was restored on ${machine.nodeName} while ${rival.nodeName} still had its old data`);
  if (!sha256(snapshot.subarray(0, -32)).equals(snapshot.subarray(-32)))
    world.violate(`${machine.nodeName} was given a snapshot that etcd cannot restore`);
  const { nodes, objects } = JSON.parse(snapshot.subarray(0, snapshot.indexOf("\n")).toString()) as Content;
  for (const old of [cluster.nodes, cluster.objects]) old.clear();
  for (const [name, node] of nodes) cluster.nodes.set(name, { ...node, alive: () => false });
  for (const [key, object] of objects) cluster.objects.set(key, object);
  cluster.members.length = 0;
  cluster.bootstrapped = true;
  cluster.addMember(machine, false);
  // A kubelet registers its Node once after each start.
  for (const other of machines)
    other.retired ||= other.hasJoined && !other.config?.isControlPlane && !cluster.nodes.has(other.nodeName);
  world.record(machine.nodeName, "restore");
}
