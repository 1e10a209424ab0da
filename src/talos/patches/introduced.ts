/**
 * The Talos release that introduced each document kind and field, after `pkg/machinery/config/types`. A node rejects a
 * whole config for one that it does not know, and a newer talosctl cannot tell.
 */
import semverLt from "semver/functions/lt.js";
import { type Data, isData } from "../../util/data.ts";
import { valuesIn } from "./content.ts";

const each = (kinds: string, fields: string): string =>
  kinds
    .split(" ")
    .flatMap((kind) => fields.split(" ").map((field) => `${kind}.${field}`))
    .join(" ");

const ENCRYPTED = "VolumeConfig UserVolumeConfig RawVolumeConfig SwapVolumeConfig";

const INTRODUCED = Object.entries({
  "v1.11.0": `ExistingVolumeConfig RawVolumeConfig SwapVolumeConfig ZswapConfig VolumeConfig.encryption
    UserVolumeConfig.encryption.keys.lockToState UserVolumeConfig.filesystem.projectQuotaSupport`,
  "v1.12.0": `BondConfig BridgeConfig DHCPv4Config DHCPv6Config DummyLinkConfig HCloudVIPConfig HostnameConfig
    Layer2VIPConfig LinkAliasConfig LinkConfig OOMConfig RegistryAuthConfig RegistryMirrorConfig RegistryTLSConfig
    ResolverConfig StaticHostConfig TimeSyncConfig VLANConfig WireguardConfig machine.install.grubUseUKICmdline
    EthernetConfig.wakeOnLan UserVolumeConfig.volumeType ${each(ENCRYPTED, "encryption.keys.tpm.options")}`,
  "v1.12.4": "machine.network.kubespan.filters.excludeAdvertisedNetworks",
  "v1.12.9": "OOMConfig.strictCgroupClassOrdering",
  "v1.13.0": `BlackholeRouteConfig EnvironmentConfig ExternalVolumeConfig ImageVerificationConfig KubeSpanConfig
    RoutingRuleConfig TCPProbeConfig VRFConfig cluster.network.cni.flannel.kubeNetworkPoliciesEnabled
    ExistingVolumeConfig.mount.disableAccessTime ExistingVolumeConfig.mount.secure UserVolumeConfig.mount
    VolumeConfig.mount`,
  "v1.14.0": `BGPInstanceConfig CRIBaseRuntimeSpecConfig CRICustomizationConfig ContainerConfig DiscoveryIdentityConfig
    DiscoveryServiceConfig EtcFileConfig FilesystemScrubConfig FilesystemTrimConfig HTTPProbeConfig ImageCacheConfig
    KernelModuleConfig KubeAPIServerCAConfig KubeAPIServerConfig KubeAdmissionControlConfig KubeAggregatorCAConfig
    KubeAuditPolicyConfig KubeAuthenticationConfig KubeAuthorizerConfig KubeClusterConfig KubeControllerManagerConfig
    KubeCoreDNSConfig KubeCredentialProviderConfig KubeEtcdEncryptionConfig KubeExternalManifestConfig
    KubeFlannelCNIConfig KubeInlineManifestConfig KubeNetworkConfig KubeNodeConfig KubePrismConfig KubeProxyConfig
    KubeSchedulerConfig KubeServiceAccountConfig KubeStaticPodConfig KubeTalosAPIAccessConfig KubeletConfig
    LVMLogicalVolumeConfig LVMVolumeGroupConfig RAIDArrayConfig SecurityProfileConfig SysctlConfig SysfsConfig
    UdevRulesConfig UnattendedInstallConfig VethConfig BondConfig.primary DHCPv4Config.ignoreRoutes
    ResolverConfig.hostDNS ResolverConfig.nameservers.protocol ResolverConfig.nameservers.tlsServerName
    TimeSyncConfig.ntp.useNTS UserVolumeConfig.filesystem.xfs VolumeConfig.filesystem
    VolumeConfig.mount.disableAccessTime ${each(ENCRYPTED, "encryption.allowDiscards")}
    ${each("VolumeConfig UserVolumeConfig ExistingVolumeConfig", "scrub trim")}`,
}).map(([since, names]) => ({ since, names: names.split(/\s+/) }));

/** The release that introduced a kind, if that is newer than Talos 1.10. */
export const introducedIn = (kind: string): string | undefined =>
  INTRODUCED.find(({ names }) => names.includes(kind))?.since;

const EXTRA_ARGS = each(
  "machine.kubelet cluster.apiServer cluster.controllerManager cluster.scheduler cluster.proxy cluster.etcd",
  "extraArgs",
).split(" ");
const ARGUMENT_LISTS_SINCE = "v1.13.0";

/** One message for each kind or field in a patch's document that this Talos does not know. */
export function tooNewErrors(document: Data, talosVersion: string): { name: string; message: string }[] {
  // A pre-release may have what its release has.
  const predates = (since: string): boolean => semverLt(talosVersion, `${since}-0`);
  const error = (name: string, since: string) => ({
    name,
    message: `has ${name}, which Talos knows only from ${since}, so ${talosVersion} would reject the whole config. Raise talosVersion, or use the form in the configuration reference of Talos ${talosVersion}.`,
  });
  if (document.$patch !== undefined) return [];
  const unknown = INTRODUCED.filter(({ since }) => predates(since)).flatMap(({ since, names }) =>
    names.filter((name) => valuesIn(document, name).length > 0).map((name) => error(name, since)),
  );
  const hasList = (args: unknown): boolean => isData(args) && Object.values(args).some(Array.isArray);
  const lists = EXTRA_ARGS.filter((field) => predates(ARGUMENT_LISTS_SINCE) && valuesIn(document, field).some(hasList));
  return [...unknown, ...lists.map((field) => error(`a list as a value in ${field}`, ARGUMENT_LISTS_SINCE))];
}
