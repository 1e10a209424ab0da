/** The calls to Proxmox' API that the rollout makes itself, after qemu-server's API2/Qemu.pm. */
import type { World } from "../world/world.ts";
import { checkPrivileges } from "./proxmox-privileges.ts";

/** The status, and the `data` of the answer. */
export function proxmoxApi(world: World, method: string, url: URL): [number, unknown] {
  const path = decodeURIComponent(url.pathname.replace("/api2/json/", ""));
  world.calls.push(`proxmox ${method} ${path}`);
  if (world.troubles.proxmoxUnreachable) return [595, null];
  if (method === "GET" && path === "cluster/resources") {
    checkPrivileges(world, "listing VMs", ["VM.Audit"]);
    return [
      200,
      [...world.vms].map(([id, { machine, host }]) => ({ vmid: Number(id), name: machine.name, node: host })),
    ];
  }
  if (method === "GET" && /^nodes\/[^/]+\/tasks\/UPID:.*\/status$/.test(path))
    return [200, { status: "stopped", exitstatus: "OK" }];
  const [, host, id = ""] = /^nodes\/([^/]+)\/qemu\/(\d+)\/status\/reboot$/.exec(path) ?? [];
  if (method !== "POST" || !host) return [501, null];
  const vm = world.vms.get(id);
  if (vm?.host !== host || !vm.machine.powered) return [500, null];
  checkPrivileges(world, `restarting ${vm.machine.name}`, ["VM.PowerMgmt"]);
  world.tick();
  vm.isPending = false;
  world.startReboot(vm.machine);
  // The task is the shutdown alone, so it succeeds even if the start that follows fails.
  if (world.troubles.failsToStart?.(vm.machine.name)) world.setPower(vm.machine, false);
  return [200, `UPID:${host}:0:0:0:qmreboot:${id}:talos@pve!pulumi:`];
}
