/** A Talos cluster that something else has built, for stacks that only join machines to one. */
import { stringify } from "yaml";
import { Config } from "./config.ts";
import { Machine } from "./machine.ts";
import type { World } from "./world.ts";

const ADDRESS = "192.0.2.10";
const CA = Buffer.from("placeholder-for-a-certificate").toString("base64");

export const ADMIN_TOKEN = "placeholder-for-an-admin-token";

export const EXISTING_KUBECONFIG = stringify({
  clusters: [{ name: "existing", cluster: { server: `https://${ADDRESS}:6443`, "certificate-authority-data": CA } }],
  users: [{ name: "admin", user: { token: ADMIN_TOKEN } }],
});

export function provideExistingCluster(world: World): void {
  if (world.machineAt(ADDRESS)) return;
  const machine = new Machine("existing-cp", "existing", ADDRESS, { platform: "metal", ...world.snapshot });
  const image = "image:v1.34.3";
  const cluster = {
    id: "existing",
    ca: { crt: CA },
    controlPlane: { endpoint: `https://${ADDRESS}:6443` },
    apiServer: { image },
    network: { cni: { name: "custom" } },
  };
  world.add(machine);
  world.configure(machine, new Config(stringify({ machine: { type: "controlplane", kubelet: { image } }, cluster })));
  world.rest();
  if (machine.cluster) Object.assign(machine.cluster, { bootstrapped: true }).addMember(machine, false);
  world.rest();
}
