import type * as proxmox from "@muhlba91/pulumi-proxmoxve";
import * as pulumi from "@pulumi/pulumi";
import { omit } from "es-toolkit/object";
import type { Deployed } from "../../../src/model/deployed.ts";
import type { Machine } from "../../../src/model/machine.ts";
import { diskKey } from "../../../src/platforms/proxmox/edits.ts";
import { type Disk, type PlannedVm, planProxmox } from "../../../src/platforms/proxmox/plan.ts";
import { proxmoxSchema, type ProxmoxSettings } from "../../../src/platforms/proxmox/settings.ts";
import {
  dataDiskArgs,
  ignoredVmInputs,
  pendingHardware,
  type SpeedDefault,
  vmArgs,
  vmIssues,
  type CreatedVm,
} from "../../../src/platforms/proxmox/vm.ts";
import { ignoresInNewElements, knownOr } from "../../../src/pulumi/engine.ts";
import { SettingsError, warnOnce } from "../../../src/pulumi/errors.ts";
import { dependsOnChecks } from "../../../src/pulumi/outputs.ts";
import { conceal } from "../../../src/pulumi/secrets.ts";
import { newKeysLast } from "../../../src/run/append-only.ts";
import type { ProxmoxOptions } from "../../../src/settings/types.generated.ts";
import { diskImageUrl } from "../../../src/talos/image.ts";
import { cached } from "../../../src/util/data.ts";
import { inOrderOfAddition, stateValue } from "../../internal/commands.ts";
import type { TalosConfig } from "../../talos/config.ts";
import type { UbuntuHost } from "../../ubuntu/node.ts";
import { checkFixedSettings, checkNamesFree, deployedUnder } from "../deployed.ts";
import { planPlatform } from "../plan.ts";
import { type Platform, type PlatformArgs, tolerationsFor } from "../platform.ts";
import { loginKey, ownPublicKey, publicKeyOf, ubuntuHost, type UbuntuLoginArgs } from "../ubuntu.ts";
import { ProxmoxCsi } from "./addons.ts";
import { checkDisks, checkSameProxmox, vmNames } from "./edits.ts";
import { sdk } from "./sdk.ts";

export interface ProxmoxNodesArgs extends PlatformArgs, ProxmoxOptions, UbuntuLoginArgs {}

type Recorded = pulumi.Output<Map<string, CreatedVm>>;

/** Talos and Ubuntu VMs on Proxmox VE. Each host downloads its images itself, and cloud-init gives each VM its address. */
export class ProxmoxNodes extends pulumi.ComponentResource implements Platform {
  /** Internal: pass it on to `TalosCluster`'s `addOns`, and do not read it. */
  readonly addOns: unknown;
  readonly machines: Machine[];
  readonly ubuntuHosts: UbuntuHost[];
  readonly provider: pulumi.ProviderResource;
  /** The VMs, by node name. */
  readonly vms: Record<string, proxmox.VmLegacy> = {};
  /** The downloaded images, by file name. */
  readonly images: Map<string, proxmox.download.File> = new Map();

  readonly #name: string;
  readonly #config: TalosConfig;
  readonly #settings: ProxmoxSettings;
  readonly #speed: SpeedDefault;
  readonly #newestOnHost = new Map<string, proxmox.VmLegacy>();

  constructor(name: string, { ubuntuLoginKey, ...args }: ProxmoxNodesArgs, opts?: pulumi.ComponentResourceOptions) {
    const { settings, plan } = planPlatform("proxmox", proxmoxSchema, planProxmox, args);
    super("talos-anywhere:index:ProxmoxNodes", name, {}, opts);
    this.#name = name;
    this.#config = args.config;
    this.#settings = settings;
    this.#speed = settings.csi || ignoresInNewElements() ? "ignored" : "emptied";
    this.addOns = settings.csi;
    const { ubuntu = [] } = plan;
    const all = [...plan.nodes, ...ubuntu];
    const deployed = deployedUnder(args.config, this);
    this.provider = this.#connect(deployed);
    args.config.beforeCheck.push(
      this.provider.urn,
      deployed.apply((known) => checkDisks(known, settings, all, this.provider)),
      checkNamesFree(deployed, ["proxmoxve:VmLegacy"], all, () =>
        vmNames(this.provider, all, args.config.settings.clusterName),
      ),
    );
    const recorded = deployed.apply((known) => known.all<CreatedVm>("proxmoxve:VmLegacy"));
    this.machines = plan.nodes.map((vm) => this.#createVm(vm, recorded));
    this.ubuntuHosts = ubuntu.length > 0 ? this.#createUbuntuHosts(ubuntu, recorded, ubuntuLoginKey) : [];
    this.registerOutputs();
  }

  installStorage(defaultClass: string | undefined, opts: pulumi.ComponentResourceOptions): ProxmoxCsi | undefined {
    const { env } = process;
    const { csi, endpoint = env.PROXMOX_VE_ENDPOINT, insecure = env.PROXMOX_VE_INSECURE === "true" } = this.#settings;
    if (!csi || this.machines.length === 0) return undefined;
    const message = "is missing, and the CSI driver needs it. Set it.";
    if (!endpoint) throw new SettingsError([{ path: "proxmox.endpoint", message }]);
    const { clusterName, cni } = this.#config.settings;
    const tolerations = tolerationsFor(this.#config, this.machines);
    return new ProxmoxCsi(
      this.#name,
      { ...csi, endpoint, insecure, region: clusterName, defaultClass, tolerations, wait: cni !== "none" },
      opts,
    );
  }

  /** What the rollout needs to restart a VM. It cannot read a password, or the settings of a provider that it was given. */
  #access(): NonNullable<Machine["hardware"]>["proxmox"] {
    const { endpoint, apiToken, insecure } = this.#settings;
    const { PROXMOX_VE_ENDPOINT, PROXMOX_VE_API_TOKEN } = process.env;
    const isOwn = this.provider !== this.getProvider("proxmoxve:index:Provider");
    return isOwn && (endpoint ?? PROXMOX_VE_ENDPOINT) && (apiToken ?? PROXMOX_VE_API_TOKEN)
      ? { endpoint, apiToken, insecure }
      : undefined;
  }

  /** Uses the provider from the component's options, unless the settings have an endpoint or a token. */
  #connect(deployed: pulumi.Output<Deployed>): pulumi.ProviderResource {
    const { endpoint, apiToken, insecure, snippets } = conceal(omit(this.#settings, ["pools"]));
    const given = this.getProvider("proxmoxve:index:Provider");
    const { clusterName } = this.#config.settings;
    // Such an endpoint may have changed unseen. A preview must work while Proxmox is off, so only an `up` asks.
    const checkUnseen = (provider: pulumi.ProviderResource): pulumi.ProviderResource => {
      if (!endpoint && !pulumi.runtime.isDryRun())
        this.#config.beforeCheck.push(
          deployed.apply((known) => checkSameProxmox(known, clusterName, false, () => provider)),
        );
      return provider;
    };
    if (given && !endpoint && !apiToken) return checkUnseen(given);
    // The SDK does not mark the `ssh` block as secret.
    const ssh =
      snippets &&
      pulumi.secret({ username: snippets.sshUser, privateKey: snippets.sshPrivateKey, agent: !snippets.sshPrivateKey });
    // A provider of its own asks the new endpoint, so that a refused one never reaches the VMs' state, and a destroy.
    const probe = () =>
      new sdk.proxmox.Provider(`${this.#name}-probe`, { endpoint, apiToken, insecure }, { parent: this });
    const isSame = pulumi.output(endpoint).apply((url) =>
      deployed.apply(async (known) => {
        if (known.get("pulumi:proxmoxve")?.endpoint !== url) await checkSameProxmox(known, clusterName, true, probe);
      }),
    );
    const opts = { parent: this, dependsOn: dependsOnChecks(isSame) };
    return checkUnseen(new sdk.proxmox.Provider(this.#name, { endpoint, apiToken, insecure, ssh }, opts));
  }

  /** The file keeps its name from one Talos version to the next, so that an upgrade changes no VM. */
  #image({ spec, host, os }: PlannedVm): { id: string; file: pulumi.Resource } {
    const { clusterName } = this.#config.settings;
    const { imageDatastore: datastoreId, ubuntuImage } = this.#settings;
    // The host is part of the name because hosts may share the datastore.
    const variant = `${host}-${os === "talos" ? this.#config.imageKey(spec) : os}`;
    const fileName = `talos-${clusterName}-${variant}.qcow2`;
    const file = cached(this.images, fileName, () => {
      const talosImage = (id: string): string => diskImageUrl(this.#config.settings, id, "nocloud-amd64.qcow2");
      const url =
        os === "talos" ? this.#config.schematicId(spec).apply(talosImage) : conceal({ ubuntuImage }).ubuntuImage;
      // An interrupted `up` leaves a file that the state does not know.
      const download = { overwrite: false, overwriteUnmanaged: true, uploadTimeout: 1800 };
      const args = { nodeName: host, datastoreId, contentType: "import", fileName, url, ...download };
      const opts = {
        parent: this,
        provider: this.provider,
        dependsOn: this.#config.checkPassed,
        deleteBeforeReplace: true,
      };
      return new sdk.proxmox.download.File(`${this.#name}-image-${variant}`, args, opts);
    });
    return { id: `${datastoreId}:import/${fileName}`, file };
  }

  /** The provider gives a new disk the volume of the disk that had its list index before, so new ones go last. */
  #dataDisks({ spec, dataDisks }: PlannedVm): pulumi.Output<proxmox.types.input.VmLegacyDisk>[] {
    if (dataDisks.length === 0) return [];
    const byKey = new Map(dataDisks.map((disk) => [diskKey(disk), disk]));
    const keys = [...byKey.keys()].sort();
    const recorded = inOrderOfAddition(
      `${this.#name}-${spec.name}-disks`,
      { path: `${spec.path}.dataDisks`, keys },
      // A preview runs no Command, and would show every disk as removed. So it uses the last `up`'s order.
      { parent: this, dependsOn: this.#config.checkPassed, ignoreChanges: pulumi.runtime.isDryRun() ? ["stdin"] : [] },
    ).keys;
    const ordered = knownOr(recorded, []).apply((previous) => newKeysLast(previous, keys));
    return keys.map((_, at) => ordered.apply((all) => dataDiskArgs(byKey.get(all[at] ?? "") as Disk, this.#speed)));
  }

  /** Never updated: a new snippet would replace the VM, and Talos reads it only once. */
  #snippet({ spec, host }: PlannedVm, datastoreId: string, claimed: pulumi.Input<unknown>): pulumi.Output<string> {
    const sourceRaw = {
      fileName: `talos-${this.#config.settings.clusterName}-${spec.name}.yaml`,
      data: this.#config.machineConfig(spec),
    };
    const opts = {
      parent: this,
      provider: this.provider,
      dependsOn: dependsOnChecks(claimed, this.#config.rolledOut),
      ignoreChanges: ["nodeName", "datastoreId", "sourceRaw"],
      additionalSecretOutputs: ["sourceRaw"],
    };
    return new sdk.proxmox.FileLegacy(
      `${this.#name}-${spec.name}-snippet`,
      { nodeName: host, datastoreId, contentType: "snippets", sourceRaw },
      opts,
    ).id;
  }

  #createUbuntuHosts(vms: PlannedVm[], recorded: Recorded, ownKey?: pulumi.Input<string>): UbuntuHost[] {
    const key = loginKey(`${this.#name}-ubuntu`, this.#config, this);
    const userAccount = {
      username: "ubuntu",
      keys: [publicKeyOf(key), ...(ownKey ? [ownPublicKey(ownKey, this)] : [])],
    };
    return vms.map((planned) => {
      const { id, address } = this.#createVm(planned, recorded, userAccount);
      recorded.apply((vms) => warnOnce(...pendingHardware(planned, vms.get(planned.spec.name))));
      const machine = { machine: this.vms[planned.spec.name], machineId: id, address, nodeIp: address };
      return ubuntuHost(planned.spec, { key, user: userAccount.username }, machine);
    });
  }

  #createVm(
    planned: PlannedVm,
    recorded: Recorded,
    userAccount?: { username: string; keys: pulumi.Input<string>[] },
  ): Machine {
    const { spec, address, host } = planned;
    const snippets = planned.os === "talos" ? this.#settings.snippets : undefined;
    const { mac, extraNics } = planned;
    const cards = extraNics.length > 0 ? extraNics.map(({ name }) => name) : undefined;
    const claim = this.#config.claimAddress(spec, address, { mac, extraNics: cards });
    const snippet = snippets && this.#snippet(planned, snippets.datastore, claim.checked);
    const image = this.#image(planned);
    const args = vmArgs(planned, {
      image: image.id,
      dataDisks: this.#dataDisks(planned),
      snippet,
      userAccount,
    });
    const vm = new sdk.proxmox.VmLegacy(`${this.#name}-${spec.name}`, args, {
      parent: this,
      provider: this.provider,
      // One at a time on each host, or they time out on its storage lock.
      dependsOn: dependsOnChecks(claim.checked, image.file.urn, this.#newestOnHost.get(host)?.urn),
      ignoreChanges: ignoredVmInputs(planned, this.#settings, this.#speed),
      // Its id and its address can exist only once.
      deleteBeforeReplace: true,
    });
    this.#newestOnHost.set(host, vm);
    this.vms[spec.name] = vm;

    const { nodeName, vmId, disks, networkDevices, initialization } = vm;
    const checked = checkFixedSettings(
      this.#config,
      recorded.apply((vms) => vms.get(spec.name)),
      { nodeName, vmId, disks, networkDevices, initialization },
      (created) => vmIssues(planned, this.#settings, created),
    );
    // A preview does not know a new disk's volume. An unknown id would show the node's first config as replaced.
    // A rebuilt VM can have the same VM id, but Proxmox gives it a new MAC address. Where that is fixed, the engine
    // replaces this value together with the VM.
    const mark = mac && stateValue(`${this.#name}-${spec.name}-instance`, vm.id, { parent: this }).id;
    const id = pulumi
      .all([vmId, networkDevices, mark, knownOr(checked, undefined)])
      .apply(([number, devices, mark]) => `${number}/${mark ?? devices?.[0]?.macAddress}`);
    const hardware = spec.hardware && { ...spec.hardware, proxmox: this.#access() };
    return { ...spec, hardware, id, resourceId: vm.id, address, arrival: snippets ? "user-data" : "created" };
  }
}
