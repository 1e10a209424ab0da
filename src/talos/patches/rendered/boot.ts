/** What would stop a node's boot or its services, or overwrite the wrong disk. `talosctl validate` sees none of it. */
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isData, valueAt } from "../../../util/data.ts";
import { usesImageKernelArgs } from "../../config-change.ts";
import { type Check, mapsOf, refusal, valuesOf, warning } from "./finding.ts";

const STATIC_PODS = "/etc/kubernetes/manifests";
const CRI_CUSTOMIZATION = "/etc/cri/conf.d/20-customization.part";

/** After Talos' `WriteUserFiles`, whose failure ends the boot. */
const files: Check = ({ config }) =>
  mapsOf(config, "machine.files").flatMap(({ op, path: given }, at, all) => {
    const [path, fields] = [String(given), ["machine.files"]];
    const isWritable = /^\/*var(\/|$)/.test(path) || posix.dirname(posix.normalize(path)) === STATIC_PODS;
    if (op === "create") {
      const message = `creates ${path}, but Talos creates files only under /var, in ${STATIC_PODS} and at ${CRI_CUSTOMIZATION}, and otherwise fails to boot. Use one of those paths, or op: overwrite for a file that exists.`;
      return isWritable || path === CRI_CUSTOMIZATION ? [] : refusal(fields, message, path);
    }
    if (op !== "overwrite" && op !== "append")
      return refusal(
        fields,
        `has no valid op for ${path}, so Talos would fail to boot. Use create, overwrite or append.`,
        path,
      );
    const isCreated = all.slice(0, at).some((earlier) => earlier.path === path);
    const message = `has op: ${op} for ${path}, which a new machine does not have, so it would fail to boot. Use op: create.`;
    return isWritable && !isCreated ? warning(fields, message, path) : [];
  });

const installDisk: Check = ({ node, config, generated }) => {
  const [own, install] = [generated, config.main].map((document) => valueAt(document, ["machine", "install"]));
  if (!isData(own) || !isData(install)) return [];
  const differs = (key: string): boolean => !isDeepStrictEqual(install[key], own[key]);
  const overrides = (field: string, setting: string) => [
    refusal(
      [field],
      `changes ${field}, which overrides ${node.path}.${setting}, so Talos could overwrite another disk. Remove it, and choose the disk with installDisk or installDiskSelector. A node that is installed stays on its disk.`,
    ),
  ];
  if (isData(own.diskSelector)) {
    // Talos writes a size in its own notation.
    const comparable = (selector: unknown): string[] =>
      Object.entries(isData(selector) ? selector : {})
        .map(([key, value]) => `${key}=${String(value).replaceAll(" ", "")}`)
        .sort();
    if (!isDeepStrictEqual(comparable(install.diskSelector), comparable(own.diskSelector)))
      return overrides("machine.install.diskSelector", "installDiskSelector");
    const message =
      "sets machine.install.disk, which has no effect when installDiskSelector is set. Remove one of the two.";
    return install.disk ? [warning(["machine.install.disk"], message)] : [];
  }
  if (typeof own.disk !== "string") return [];
  if (differs("diskSelector")) return overrides("machine.install.diskSelector", "installDisk");
  if (differs("disk")) return overrides("machine.install.disk", "installDisk");
  const message = `partitions ${own.disk}, which is ${node.path}.installDisk, so Talos would fail to boot. Name another disk, or use a UserVolumeConfig.`;
  return valuesOf(config, "machine.disks.device").includes(own.disk) ? [refusal(["machine.disks"], message)] : [];
};

const kernelArgs: Check = ({ node, config }) => {
  const field = "machine.install.extraKernelArgs";
  const isIgnored = node.uefi || node.secureBoot || usesImageKernelArgs(config);
  const message = `sets ${field}, which is ignored where the arguments come from the image's UKI, as on ${node.name}. Use the setting kernelArgs.`;
  return isIgnored && valuesOf(config, field).length > 0 ? [warning([field], message)] : [];
};

/** The flags that Talos denies. With one of them, Talos does not start or update that component. */
const DENIED_FLAGS = {
  "machine.kubelet": "bootstrap-kubeconfig kubeconfig container-runtime container-runtime-endpoint config cert-dir",
  "cluster.apiServer": `etcd-servers client-ca-file requestheader-client-ca-file proxy-client-cert-file
    proxy-client-key-file encryption-provider-config etcd-cafile etcd-certfile etcd-keyfile kubelet-client-certificate
    kubelet-client-key service-account-key-file service-account-signing-key-file tls-cert-file tls-private-key-file
    authorization-config`,
  "cluster.controllerManager": `cluster-signing-cert-file cluster-signing-key-file authentication-kubeconfig
    authorization-kubeconfig root-ca-file service-account-private-key-file`,
  "cluster.scheduler": "kubeconfig authentication-kubeconfig authorization-kubeconfig config",
  "cluster.etcd": `name auto-tls peer-auto-tls client-cert-auth data-dir listen-peer-urls listen-client-urls cert-file
    key-file trusted-ca-file peer-client-cert-auth peer-cert-file peer-key-file peer-trusted-ca-file`,
};

const deniedFlags: Check = ({ node, config }) =>
  Object.entries(DENIED_FLAGS)
    .filter(([component]) => node.role === "controlplane" || component === "machine.kubelet")
    .flatMap(([component, flags]) => flags.split(/\s+/).map((flag) => `${component}.extraArgs.${flag}`))
    .filter((field) => valuesOf(config, field).length > 0)
    .map((field) =>
      refusal([field], `sets ${field}, a flag that only Talos may set, so the component would not start. Remove it.`),
    );

const repeatedTaints: Check = ({ config }) => {
  const field = "machine.kubelet.extraConfig.registerWithTaints";
  const taints = mapsOf(config, field).map(({ key, effect }) => JSON.stringify([key, effect]));
  const message = `appends to ${field} taints that the list already has, so the node could not register. Remove the repeated taints.`;
  return new Set(taints).size < taints.length ? [refusal([field], message)] : [];
};

const ipv6Mask: Check = ({ node, config }) => {
  const field = "cluster.controllerManager.extraArgs.node-cidr-mask-size-ipv6";
  const message = `sets ${field}, with which the controller manager does not start in an IPv4 cluster. Remove it.`;
  return node.role === "controlplane" && valuesOf(config, field).length > 0 ? [refusal([field], message)] : [];
};

export const checkBoot: Check = (rendered) =>
  [files, installDisk, kernelArgs, deniedFlags, repeatedTaints, ipv6Mask].flatMap((check) => check(rendered));
