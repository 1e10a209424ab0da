/** A machine config, as a simulated node reads it. */
import { isDeepStrictEqual } from "node:util";
import { parseAllDocuments } from "yaml";
import { at, type Data, listAt } from "../data.ts";

// From CanApplyImmediate in Talos' v1alpha1_runtime.go.
const IMMEDIATE =
  "ca acceptedCAs time certSANs install network sysfs sysctls logging controlPlane kubelet kernel registries pods seccompProfiles nodeAnnotations nodeLabels nodeTaints";
const IMMEDIATE_FEATURES = "kubernetesTalosAPIAccess kubePrism hostDNS imageCache nodeAddressSortAlgorithm";

export class Config {
  readonly text: string;
  readonly main: Data;
  readonly documents: Data[];
  /** All that goes into the static pods of a control plane. */
  readonly staticPods: string;

  constructor(text: string) {
    this.text = text;
    this.documents = parseAllDocuments(text).map((document) => document.toJS() as Data);
    this.main = this.documents.find(({ kind }) => !kind) ?? {};
    this.staticPods = JSON.stringify(
      ["apiServer", "controllerManager", "scheduler"].map((part) => this.get(`cluster.${part}`)),
    );
  }

  get<T = string>(path: string): T | undefined {
    return at<T>(this.main, path);
  }

  get isControlPlane(): boolean {
    return this.get("machine.type") === "controlplane";
  }

  get hostname(): string | undefined {
    return (
      this.get("machine.network.hostname") ??
      at(
        this.documents.find(({ kind }) => kind === "HostnameConfig"),
        "hostname",
      )
    );
  }

  get #links(): Data[] {
    return listAt(this.main, "machine.network.interfaces").flatMap((link) => [link, ...listAt(link, "vlans")]);
  }

  get addresses(): string[] {
    return this.#links
      .flatMap((link) => listAt<string>(link, "addresses"))
      .map((address) => address.replace(/\/.*/, ""));
  }

  /** The name or MAC address of the physical link that has a static address. */
  get addressedLink(): string | undefined {
    const link = listAt(this.main, "machine.network.interfaces").find(
      ({ addresses, bond, bridge }) => addresses && !bond && !bridge,
    );
    return at(link, "interface") ?? at(link, "deviceSelector.hardwareAddr");
  }

  /** Whether each volume is to be encrypted, by its id. */
  get volumes(): Map<string, boolean> {
    const volumes = new Map(
      ["STATE", "EPHEMERAL"].map((id) => [
        id,
        this.get(`machine.systemDiskEncryption.${id.toLowerCase()}`) !== undefined,
      ]),
    );
    for (const { kind, name, encryption } of this.documents) {
      const id = kind === "UserVolumeConfig" ? `u-${String(name)}` : kind === "VolumeConfig" && String(name);
      if (id) volumes.set(id, volumes.get(id) === true || encryption !== undefined);
    }
    return volumes;
  }

  get vips(): string[] {
    const documents = this.documents
      .filter(({ kind }) => kind === "Layer2VIPConfig")
      .map((document) => at(document, "name"));
    return [...this.#links.map((link) => at(link, "vip.ip")), ...documents].filter((vip) => vip !== undefined);
  }

  /** The tag of the image under a section such as `machine.kubelet`. */
  versionOf(section: string): string {
    return this.get(`${section}.image`)?.split(":").at(-1) ?? "";
  }

  canFollowWithoutReboot(current: Config): boolean {
    const rest = ({ main }: Config): unknown => {
      const machine = structuredClone(main.machine) as Data;
      for (const key of IMMEDIATE.split(" ")) delete machine[key];
      for (const key of IMMEDIATE_FEATURES.split(" ")) delete (machine.features as Data | undefined)?.[key];
      return machine;
    };
    return isDeepStrictEqual(rest(this), rest(current));
  }
}
