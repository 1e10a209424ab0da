/** pulumi-hcloud 1, after hetznercloud/terraform-provider-hcloud 1.68. */
import { at, type Data, listAt, refuse } from "../data.ts";
import { ANYONE, inRange, nthAddress } from "../world/addresses.ts";
import { Machine } from "../world/machine.ts";
import type { World } from "../world/world.ts";
import { Cloud } from "./cloud.ts";
import { changedPaths, covers, type ProviderModel, type ResourceModel } from "./model.ts";

const CUTS_POWER = ["serverType", "publicNets", "iso", "rescue"];

const selects = (selector: unknown, server: Data): boolean =>
  String(selector)
    .split(",")
    .every((term) => at<Data>(server, "labels")?.[term.split("=")[0] ?? ""] === term.split("=")[1]);

export function hcloudProvider(world: World): ProviderModel {
  const cloud = new Cloud((_kind, number) => String(1000 + number));
  const machines = new Map<string, Machine>();
  const publicAddress = (): string => nthAddress("198.18.0.0/16", cloud.next());

  const admits = (id: string, port: number, protocol = "tcp", from = world.operator): boolean => {
    const server = cloud.get("server", id);
    const attached = cloud
      .all("firewall")
      .filter(
        (firewall) =>
          listAt<number>(server, "firewallIds").includes(Number(firewall.id)) ||
          listAt(firewall, "applyTos").some(({ labelSelector }) => selects(labelSelector, server)),
      );
    const opens = (rule: Data): boolean =>
      rule.protocol === protocol &&
      rule.port === String(port) &&
      listAt<string>(rule, "sourceIps").some((range) => inRange(range, from));
    return attached.length === 0 || attached.some((firewall) => listAt(firewall, "rules").some(opens));
  };

  /** Names are unique within a kind, and a locked resource cannot be deleted. */
  const named = (kind: string, model: Partial<ResourceModel> & { add?: (inputs: Data) => Data }): ResourceModel => {
    const plain = cloud.resource(kind, {
      ...model,
      add: (inputs) => {
        if (inputs.name && cloud.all(kind).some(({ name }) => name === inputs.name))
          refuse(`name is already used (uniqueness_error)`);
        return model.add?.(inputs) ?? {};
      },
    });
    return {
      ...plain,
      deleteFirst: true,
      delete: (id, state, context) =>
        state.deleteProtection
          ? refuse(`${kind} deletion is protected (protected)`)
          : plain.delete?.(id, state, context),
    };
  };

  const serverRecord = named("server", {
    replacedBy: ["image", "location", "userData", "sshKeys"],
    kept: (state) => ({ networks: state.networks, ipv4Address: state.ipv4Address }),
    add: (inputs) => {
      if (inputs.datacenter) refuse("datacenter is no longer supported");
      if (/^cx[1-5][12]$/.test(String(inputs.serverType))) refuse(`server type ${String(inputs.serverType)} not found`);
      if (listAt(inputs, "sshKeys").length === 0)
        world.violate("Hetzner mails a root password for a server without an SSH key");
      const primaryId = at<number>(inputs, "publicNets.0.ipv4");
      const primary = primaryId ? cloud.get("primary IP", primaryId) : undefined;
      if (primary && primary.location !== inputs.location)
        refuse("the primary IP is in another location (primary_ip_datacenter_mismatch)");
      if (primary && cloud.all("server").some(({ ipv4Address }) => ipv4Address === primary.ipAddress))
        refuse("the primary IP is assigned (primary_ip_assigned)");
      const subnet = cloud.get("subnet", at(inputs, "networks.0.subnetId"));
      // Hetzner hands out the lowest free address, also one that was freed a moment ago.
      let index = 2;
      while (world.machineAt(nthAddress(String(subnet.ipRange), index))) index++;
      const networks = [
        {
          ...at<Data>(inputs, "networks.0"),
          networkId: subnet.networkId,
          ip: nthAddress(String(subnet.ipRange), index),
        },
      ];
      return { networks, ipv4Address: primary?.ipAddress ?? publicAddress() };
    },
  });

  const server: ResourceModel = {
    ...serverRecord,
    create: (inputs, context) => {
      const created = serverRecord.create(inputs, context) as Data & { id: string };
      const fromSnapshot = /^\d+$/.test(String(inputs.image));
      const machine = new Machine(
        String(inputs.name),
        "hetzner",
        at(created, "networks.0.ip") ?? "",
        fromSnapshot ? { platform: "hcloud", ...world.snapshot } : undefined,
      );
      machine.addresses.push(String(created.ipv4Address));
      machine.publicAddress = String(created.ipv4Address);
      machine.architecture = String(inputs.serverType).startsWith("cax") ? "arm64" : "amd64";
      machine.system = fromSnapshot ? "talos" : inputs.rescue ? "rescue" : "linux";
      machine.admits = (address, port) => address === machine.publicAddress && admits(created.id, port);
      machine.admitsUdp = (port) => admits(created.id, port, "udp", ANYONE);
      world.add(machine);
      machines.set(created.id, machine);
      world.record(machine.name, "create");
      return created;
    },
    update: (id, state, inputs, context) => {
      if (changedPaths(state, inputs).some((path) => CUTS_POWER.some((key) => covers(key, path))))
        world.violate(`${String(state.name)} was power-cycled behind Talos' back`);
      return serverRecord.update?.(id, state, inputs, context);
    },
    delete: async (id, state, context) => {
      await serverRecord.delete?.(id, state, context);
      world.remove(machines.get(id) ?? refuse("server not found"));
    },
  };

  const behind = (address: string): Machine[] => {
    const id = cloud.all("load balancer").find(({ ipv4 }) => ipv4 === address)?.id;
    const of = (kind: string): Data[] => cloud.all(kind).filter(({ loadBalancerId }) => String(loadBalancerId) === id);
    if (!of("service").some(({ listenPort }) => listenPort === 6443)) return [];
    const targets = cloud
      .all("server")
      .filter((server) => of("target").some(({ labelSelector }) => selects(labelSelector, server)));
    return targets.flatMap(({ id }) => machines.get(String(id)) ?? []);
  };

  const resources: Record<string, ResourceModel> = {
    server,
    network: named("network", { replacedBy: ["ipRange"] }),
    networkSubnet: named("subnet", { replacedBy: ["networkId", "ipRange", "networkZone", "type"] }),
    sshKey: named("SSH key", { replacedBy: ["publicKey"] }),
    placementGroup: named("placement group", { replacedBy: ["type"] }),
    primaryIp: named("primary IP", {
      replacedBy: ["type", "location"],
      add: () => ({ ipAddress: publicAddress() }),
      kept: ({ ipAddress }) => ({ ipAddress }),
    }),
    firewall: named("firewall", {}),
    loadBalancer: named("load balancer", {
      replacedBy: ["location", "networkZone"],
      kept: ({ ipv4 }) => ({ ipv4 }),
      add: () => {
        const ipv4 = publicAddress();
        world.fronts.set(ipv4, () => behind(ipv4));
        return { ipv4 };
      },
    }),
    loadBalancerNetwork: named("attachment", { replacedBy: ["loadBalancerId", "subnetId"] }),
    loadBalancerService: named("service", { replacedBy: ["loadBalancerId", "listenPort"] }),
    loadBalancerTarget: named("target", {
      replacedBy: ["loadBalancerId", "labelSelector"],
      add: ({ loadBalancerId, usePrivateIp }) => {
        if (usePrivateIp && !cloud.all("attachment").some((other) => other.loadBalancerId === loadBalancerId))
          refuse("load_balancer_not_attached_to_network");
        return {};
      },
    }),
  };
  const token = (name: string): string => `hcloud:index/${name}:${name[0]?.toUpperCase()}${name.slice(1)}`;
  return {
    name: "hcloud",
    version: "1.41.0",
    resources: Object.fromEntries(Object.entries(resources).map(([name, model]) => [token(name), model])),
    functions: {
      "hcloud:index/getServers:getServers": ({ withSelector }) => ({
        servers: cloud
          .all("server")
          .filter((server) => selects(withSelector, server))
          .map(({ name, labels }) => ({ name, labels })),
      }),
    },
  };
}
