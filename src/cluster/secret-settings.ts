/** A `secure:` value at any depth marks its whole top-level key as secret, but reaches the program as plain text. */
import * as pulumi from "@pulumi/pulumi";
import { mapValues } from "es-toolkit/object";
import { type Data, isData, valueAt } from "../util/data.ts";

type Path = string[];

/** The settings that the components keep out of the state's plain text. Any other names, places or sizes a resource. */
const KEPT_SECRET = [
  /^(endpoint|certSans|existingKubeconfig|healthChecks|(controlPlaneP|workerP|p)atches)(\.|$)/,
  /^\w+\.pools\.[^.]+\.(nodes\.[^.]+\.)?patches(\.|$)/,
  /^\w+(\.csi|\.cloudController)?\.(values|repository|apiToken|clusterToken)(\.|$)/,
  /^charts\.[^.]+\.(values|repository)(\.|$)/,
  /^manifests\.[^.]+\.(urls\.|objects\.\d+\.(?!(apiVersion|kind|metadata\.name(space)?)$))/,
  /^talosSecrets(\.|$)/,
  /^backup\.(?!schedule$)/,
  /^proxmox\.(endpoint|snippets\.ssh\w+)$/,
  /^argocd\.(repoUrl|path|revision|sshPrivateKey|knownHosts|token|username|route\.hostname)$/,
  /^cilium\.(gatewayApi\.crdsUrl|gateways\.[^.]+\.(hostname|annotations\..+)|bgp\.peers\.[^.]+\.(address|password))$/,
  /^ubuntu\.(nodes\.[^.]+\.)?ssh\./,
  /^ubuntu\.(ubuntuMirror|kubernetesRepository|nvidiaRepository|pauseImage|containerdSettings)$/,
];

const isKeptSecret = (path: Path): boolean => KEPT_SECRET.some((pattern) => pattern.test(path.join(".")));

const isSecure = (value: unknown): boolean =>
  isData(value) && Object.keys(value).length === 1 && typeof value.secure === "string";

/** The paths of the values that `isWanted` picks, without looking inside them. */
function pathsOf(value: unknown, path: Path, isWanted: (value: unknown) => boolean): Path[] {
  if (isWanted(value)) return [path];
  const entries = isData(value) || Array.isArray(value) ? Object.entries(value) : [];
  return entries.flatMap(([key, inner]) => pathsOf(inner, [...path, key], isWanted));
}

/**
 * The texts that were set as secrets, and a warning for each setting that cannot stay one. `written` is the stack file's
 * config, which shows which parts of a secret key are secret. If it does not, as with ESC, any part may be.
 */
export function findSecrets(args: Data, secretKeys: string[], written: Data): { texts: string[]; warnings: string[] } {
  const leavesOf = (path: Path): Path[] => pathsOf(valueAt(args, path), path, (value) => typeof value !== "object");
  const secrets = secretKeys.flatMap((key) => {
    const secure = pathsOf(written[key], [key], isSecure);
    if (secure.length > 0) return secure;
    return isData(args[key]) ? leavesOf([key]).filter(isKeptSecret) : [[key]];
  });
  const values = secrets.flatMap(leavesOf).map((path) => valueAt(args, path));
  return {
    texts: values.filter((value) => typeof value === "string").filter((text) => text !== ""),
    warnings: secrets
      .filter((path) => !leavesOf(path).every(isKeptSecret))
      .map((path) => `${path.join(".")} is set as a secret, but is stored in the state as plain text.`),
  };
}

/** Marks the Helm values at any depth. The keys under `pools` and `nodes` are the user's names, and may be `values`. */
function markChartValues(value: unknown, key: string): unknown {
  if (key === "values") return pulumi.secret(value);
  return isData(value) && key !== "pools" && key !== "nodes" ? mapValues(value, markChartValues) : value;
}

/** Makes Pulumi secrets of the settings under `secretKeys`. The components always treat patches and credentials so. */
export const markSecrets = (args: Data, secretKeys: string[]): Data =>
  mapValues(args, (value, key) => {
    if (!secretKeys.includes(key) || /patches$/i.test(key)) return value;
    if (key === "charts" && isData(value)) return mapValues(value, (chart) => markChartValues(chart, "chart"));
    if (key === "manifests") return value;
    if (key === "endpoint") return pulumi.secret(value);
    if (key === "certSans" && Array.isArray(value)) return value.map((name: string) => pulumi.secret(name));
    return markChartValues(value, key);
  });
