/** `talosctl get`, in the format of cmd/talosctl/cmd/talos/output/json.go. */
import { type Data, refuse } from "../data.ts";
import type { Machine } from "./machine.ts";
import type { World } from "./world.ts";

/** Talos asks etcd only now and then, so it notices a lost quorum late. */
const ETCD_CHECK_SECONDS = 10;

/** The checks of Talos' MachineStatusController. It finds no fault with a static pod that has no status yet. */
function machineStatus(machine: Machine): Data {
  const { cluster, config, broken, nodeName } = machine;
  if (!cluster || !config) return { stage: "maintenance", status: { ready: true, unmetConditions: [] } };
  const member = cluster.memberOf(machine);
  const node = cluster.nodes.get(nodeName);
  const votes = member?.learner === false && broken !== "etcd";
  const etcdIsWell = !config.isControlPlane || (votes && cluster.secondsWithoutQuorum < ETCD_CHECK_SECONDS);
  const pods = machine.staticPods.statuses.filter(({ ready }) => !ready);
  const reasons = {
    services: [
      ...(broken === "kubelet" ? ["kubelet not running"] : []),
      ...(etcdIsWell ? [] : [member ? "etcd not healthy" : "etcd not running"]),
    ],
    staticPods: pods.map(({ name, pending }) => `kube-system/${name}-${nodeName} ${pending ? "pending" : "not ready"}`),
    nodeReady:
      node && cluster.isReady(node)
        ? []
        : [`node "${nodeName}" ${node ? "is not ready" : "status is not available yet"}`],
  };
  const unmetConditions = Object.entries(reasons)
    .filter(([, list]) => list.length > 0)
    .map(([name, list]) => ({ name, reason: list.join(", ") }));
  // The boot sequence ends only once every service is up, which a learner's etcd is not.
  const booting = (config.isControlPlane && !votes && !machine.retired) || machine.waitingServices.length > 0;
  const stage = machine.reboot?.stage ?? (booting ? "booting" : "running");
  return { stage, status: { ready: unmetConditions.length === 0, unmetConditions } };
}

interface Resource {
  id: string | number;
  spec: unknown;
  updated?: string;
}

function resources(world: World, machine: Machine, type: string): Resource[] {
  const { config, image, nodeName, link } = machine;
  switch (type) {
    case "version":
      return [{ id: "version", spec: { version: machine.version } }];
    case "nodename":
      return [{ id: "nodename", spec: { nodename: nodeName, hostnameVersion: "1", skipNodeRegistration: false } }];
    case "machinestatus":
      return [{ id: "machine", spec: machineStatus(machine) }];
    case "securitystate":
      return [
        { id: "securitystate", spec: { secureBoot: false, ...(!machine.bootsWithGrub && { bootedWithUKI: true }) } },
      ];
    case "extensions":
      return (image?.schematic ? [image] : []).map(({ schematic }) => ({
        id: 0,
        spec: {
          image: "0.sqsh",
          metadata: {
            name: "schematic",
            version: schematic,
            author: "Image Factory",
            extraInfo: world.schematics.get(schematic),
          },
        },
      }));
    case "platformmetadata":
      return [{ id: "platformmetadata", spec: { platform: image?.platform ?? "metal" } }];
    case "staticpods":
      return machine.staticPods.definitions.map(({ id, updated }) => ({ id, updated, spec: { kind: "Pod" } }));
    case "staticpodstatus":
      return machine.staticPods.statuses.map(({ name, status }) => ({
        id: `kube-system/${name}-${nodeName}`,
        spec: status,
      }));
    case "addresses":
      return [
        ...machine.addresses.map((address) => `${address}/24`),
        ...(machine.cluster?.vips.heldBy(machine) ?? []).map((address) => `${address}/32`),
      ].map((address) => ({ id: `${link}/${address}`, spec: { address, linkName: link } }));
    case "links":
      return [
        { id: "lo", spec: { type: "loopback", kind: "", linkState: true } },
        { id: link, spec: { type: "ether", kind: "", hardwareAddr: machine.mac, linkState: true } },
      ];
    case "volumestatus":
      return [...machine.volumes].map(([id, isEncrypted]) => ({
        id,
        spec: { phase: "ready", ...(isEncrypted && { encryptionProvider: "luks2" }) },
      }));
    case "disks":
      return machine.disks.map(({ name, ...disk }) => ({ id: name, spec: { dev_path: `/dev/${name}`, ...disk } }));
    case "machineconfig":
      if (!config) return refuse("rpc error: code = PermissionDenied desc = not authorized");
      return [
        { id: "persistent", spec: machine.stored?.text },
        { id: "v1alpha1", spec: config.text },
      ];
    default:
      return refuse(`the rehearsal does not simulate the resource "${type}"`);
  }
}

export function getResources(world: World, machine: Machine, type: string, node: string): string {
  return resources(world, machine, type)
    .map(({ id, updated, spec }) => ({ metadata: { id, phase: "running", updated, version: 1 }, node, spec }))
    .map((resource) => `${JSON.stringify(resource, null, 4)}\n`)
    .join("");
}
