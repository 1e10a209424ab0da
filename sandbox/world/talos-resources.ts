/** `talosctl get`, in the format of cmd/talosctl/cmd/talos/output/json.go. */
import { type Data, refuse } from "../data.ts";
import type { Machine } from "./machine.ts";

/** The checks of Talos' MachineStatusController. */
function machineStatus(machine: Machine): Data {
  const { cluster, config, broken } = machine;
  if (!cluster || !config) return { stage: "maintenance", status: { ready: true, unmetConditions: [] } };
  const member = cluster.memberOf(machine);
  const node = cluster.nodes.get(machine.nodeName);
  const etcdIsWell = !config.isControlPlane || (member?.learner === false && cluster.hasQuorum && broken !== "etcd");
  const services = [
    ...(etcdIsWell ? [] : [member ? "etcd not healthy" : "etcd not running"]),
    ...(broken === "kubelet" ? ["kubelet not running"] : []),
  ];
  const unmetConditions = [
    ...(services.length > 0 ? [{ name: "services", reason: services.join(", ") }] : []),
    ...(broken === "apiserver"
      ? [{ name: "staticPods", reason: `kube-system/kube-apiserver-${machine.nodeName} not ready` }]
      : []),
    ...(node && cluster.isReady(node)
      ? []
      : [{ name: "nodeReady", reason: `node "${machine.nodeName}" is not ready` }]),
  ];
  // The boot sequence ends only once etcd has started.
  const booting = config.isControlPlane && !member && !machine.retired;
  return { stage: booting ? "booting" : "running", status: { ready: unmetConditions.length === 0, unmetConditions } };
}

function specs(machine: Machine, type: string): Record<string, unknown> {
  switch (type) {
    case "version":
      return { version: { version: machine.version } };
    case "nodename":
      return { nodename: { nodename: machine.nodeName, hostnameVersion: "1", skipNodeRegistration: false } };
    case "machinestatus":
      return { machine: machineStatus(machine) };
    case "extensions":
      return machine.image?.schematic
        ? {
            0: {
              image: "0.sqsh",
              metadata: { name: "schematic", version: machine.image.schematic, author: "Image Factory" },
            },
          }
        : {};
    case "machineconfig":
      return machine.config
        ? { persistent: machine.stored?.text, v1alpha1: machine.config.text }
        : refuse("rpc error: code = PermissionDenied desc = not authorized");
    default:
      return refuse(`the rehearsal does not simulate the resource "${type}"`);
  }
}

export function getResources(machine: Machine, type: string, node: string): string {
  return Object.entries(specs(machine, type))
    .map(([id, spec]) => `${JSON.stringify({ metadata: { id, phase: "running", version: 1 }, node, spec }, null, 4)}\n`)
    .join("");
}
