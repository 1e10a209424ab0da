// Renders machine configs with the real talosctl, as the provider does.
import { real } from "../../sandbox/real-tools.ts";
import { Config } from "../../sandbox/world/config.ts";
import { samplesOf } from "../../src/talos/patches/samples.ts";
import { planned } from "./settings.js";

export const secrets = await real("talosctl", "gen", "secrets", "--talos-version", "v1.6", "--output-file", "-");

/** Fails unless the config passes `talosctl validate --strict`. */
export async function render(stack, name, contract = "v1.12") {
  const { talos, nodes } = planned(stack);
  const { role, mode, patches } = samplesOf(talos, nodes, contract)[nodes.findIndex((node) => node.name === name)];
  const generate = [
    "gen",
    "config",
    "lab",
    "https://192.0.2.1:6443",
    "--with-secrets",
    { file: secrets },
    "--talos-version",
    contract,
  ];
  const base = await real("talosctl", ...generate, "-t", role, "-o", "-");
  const text = await real(
    "talosctl",
    "machineconfig",
    "patch",
    { file: base },
    ...patches.flatMap((file) => ["-p", { file, prefix: "@" }]),
  );
  await real("talosctl", "validate", "--strict", "--mode", mode, "--config", { file: text });
  return new Config(text);
}
