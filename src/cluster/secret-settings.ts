/** A `secure:` value at any depth marks its whole top-level key as secret, but reaches the program as plain text. */
import * as pulumi from "@pulumi/pulumi";
import { mapValues } from "es-toolkit/object";
import { type Data, isData } from "../util/data.ts";

/** These name or place resources, so the state always holds them as plain text. */
const ALWAYS_PLAIN = /^(clusterName|talosVersion|kubernetesVersion|vip|dnsDomain|adminCidrs|extensions|kernelArgs)$/;

export const plainTextWarnings = (secretKeys: string[]): string[] =>
  secretKeys
    .filter((key) => ALWAYS_PLAIN.test(key))
    .map((key) => `${key} is set as a secret, but is stored in the state as plain text.`);

/** Marks the Helm values at any depth. The keys under `pools` and `nodes` are the user's names, and may be `values`. */
function markChartValues(value: unknown, key: string): unknown {
  if (key === "values") return pulumi.secret(value);
  return isData(value) && key !== "pools" && key !== "nodes" ? mapValues(value, markChartValues) : value;
}

/** Makes Pulumi secrets of the settings under `secretKeys`. The components always treat patches and credentials so. */
export const markSecrets = (args: Data, secretKeys: string[]): Data =>
  mapValues(args, (value, key) => {
    if (!secretKeys.includes(key) || /patches$/i.test(key)) return value;
    if (key === "endpoint") return pulumi.secret(value);
    if (key === "certSans" && Array.isArray(value)) return value.map((name: string) => pulumi.secret(name));
    return markChartValues(value, key);
  });
