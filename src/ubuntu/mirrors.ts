/** The setting `registryMirrors`, in the form that containerd reads on an Ubuntu machine. */
import type { RegistryMirrors } from "../settings/registries.ts";

const REGISTRY_TABLE = '[plugins."io.containerd.grpc.v1.cri".registry]\nconfig_path = "/etc/talos-anywhere/registries"';

/** containerd tries each `host`, and then `server`, which by default is the registry itself. */
function hostsFile({ endpoints, overridePath, skipFallback }: RegistryMirrors[string]): string {
  const options = ['capabilities = ["pull", "resolve"]', ...(overridePath ? ["override_path = true"] : [])];
  const server = skipFallback ? [`server = "${endpoints.at(-1)}"`, ...options] : [];
  const hosts = endpoints.slice(0, skipFallback ? -1 : undefined).flatMap((url) => [`[host."${url}"]`, ...options]);
  return [...server, ...hosts].join("\\n");
}

/** The values for the script `setup`. `MIRRORS` has a line for each registry: its folder, and its file with `\n` escaped. */
export function mirrorValues(mirrors: RegistryMirrors = {}, containerdSettings = ""): Record<string, string> {
  const lines = Object.entries(mirrors).map(
    ([host, mirror]) => `${host === "*" ? "_default" : host} ${hostsFile(mirror)}`,
  );
  return lines.length > 0
    ? { MIRRORS: lines.join("\n"), CONTAINERD_SETTINGS: `${containerdSettings}\n${REGISTRY_TABLE}` }
    : {};
}
