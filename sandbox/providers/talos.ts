/** The Talos provider 0.8.1, with the real talosctl in place of Talos' machinery. */
import { createHash } from "node:crypto";
import { parse, stringify } from "yaml";
import { at, type Data, listAt, minorOf, Refusal, refuse, remembered } from "../data.ts";
import { real, realSecrets } from "../real-tools.ts";
import { reachTalos } from "../world/access.ts";
import type { Machine } from "../world/machine.ts";
import type { World } from "../world/world.ts";
import { type ProviderModel, type ResourceModel, secret } from "./model.ts";

/** The provider's name for each secret, and that in a `talosctl gen secrets` file. */
const SECRET_NAMES = [
  ...[
    "cluster.id",
    "cluster.secret",
    "trustdinfo.token",
    "secrets.bootstrapToken",
    "secrets.secretboxEncryptionSecret",
    "certs.k8sServiceaccount.key",
  ],
  ...["etcd", "k8s", "k8sAggregator", "os"].flatMap((authority) => [
    `certs.${authority}.cert`,
    `certs.${authority}.key`,
  ]),
].map((name) => ({ provider: name, file: name.toLowerCase().replace(/cert$/, "crt") }));

function nest(entries: [string, unknown][]): Data {
  const root: Data = {};
  for (const [path, value] of entries) {
    const keys = path.split(".");
    keys.slice(0, -1).reduce((map, key) => (map[key] ??= {}) as Data, root)[keys.at(-1) ?? ""] = value;
  }
  return root;
}

/** The provider accepts this one too, and never generates it. */
const AES_CBC = { provider: "secrets.aescbcEncryptionSecret", file: "secrets.aescbcencryptionsecret" };

const secretsFile = (secrets: unknown): { file: string } => ({
  file: stringify(nest([...SECRET_NAMES, AES_CBC].map(({ provider, file }) => [file, at(secrets, provider)]))),
});

const patchFlags = (flag: string, inputs: Data): (string | { file: string; prefix: string })[] =>
  listAt<string>(inputs, "configPatches").flatMap((file) => [flag, { file, prefix: "@" }]);

function secretsResource(world: World): ResourceModel {
  const issuedOn = new Map<unknown, number>();
  const outputs = async (file: string): Promise<Data> => {
    const bundle: unknown = parse(file);
    const flags = ["--with-secrets", { file }, "--output-types", "talosconfig", "--output", "-"];
    const client = at<Data>(
      parse(await real("talosctl", "gen", "config", "c", "https://192.0.2.1", ...flags)),
      "contexts.c",
    );
    issuedOn.set(at(bundle, "cluster.id"), world.daysPassed);
    const marked = SECRET_NAMES.map(({ provider, file }): [string, unknown] => [
      provider,
      /\.(cert|id)$/.test(provider) ? at(bundle, file) : secret(at(bundle, file)),
    ]);
    return {
      machineSecrets: nest(marked),
      clientConfiguration: {
        caCertificate: client?.ca,
        clientCertificate: client?.crt,
        clientKey: secret(client?.key),
      },
    };
  };
  return {
    // The real provider replaces only on a lower version.
    replacedBy: ["talosVersion"],
    outdated: (state) =>
      world.daysPassed - (issuedOn.get(at(state, "machineSecrets.cluster.id")) ?? 0) > 335
        ? ["clientConfiguration"]
        : [],
    create: async (inputs) => ({
      id: "machine_secrets",
      ...(await outputs(realSecrets({ contract: at(inputs, "talosVersion") ?? "v1.13" }))),
    }),
    update: (_id, state) => outputs(secretsFile(state.machineSecrets).file),
  };
}

/** It tries without credentials first, then with them, and goes on for ten minutes. */
function connect(world: World, inputs: Data): Machine {
  const node = at(inputs, "node") ?? "";
  const endpoint = at(inputs, "endpoint") ?? node;
  const given = at<Record<string, string>>(inputs, "clientConfiguration");
  const client = { ca: given?.caCertificate ?? "", crt: given?.clientCertificate ?? "", key: given?.clientKey ?? "" };
  world.calls.push(`the Talos provider applies a config on ${node}`);
  const machine =
    world.machineAt(endpoint) ?? world.violate(`a config was sent to ${endpoint}, where there is no machine`);
  for (let waited = 0; waited < 600 && machine.port() !== "open"; waited += 5) world.wait(5);
  return reachTalos(world, endpoint, node, machine.config && client);
}

function applyResource(world: World): ResourceModel {
  const apply = async (inputs: Data): Promise<Data> => {
    const text = await real(
      "talosctl",
      "machineconfig",
      "patch",
      { file: at(inputs, "machineConfigurationInput") ?? "" },
      ...patchFlags("--patch", inputs),
    );
    const machine = connect(world, inputs);
    const config = await world.validate(machine, text);
    if (!machine.config) {
      if (inputs.applyMode !== "auto" && minorOf(machine.version) <= 12)
        refuse("this apply mode is not supported in maintenance mode");
      world.configure(machine, config);
      if (world.troubles.losesReply.has(machine.name) && !machine.hasAddress(at(inputs, "node") ?? "")) {
        world.wait(600);
        refuse("Error applying configuration: context deadline exceeded");
      }
    } else {
      world.record(machine.nodeName, "configure");
      machine.stored = config;
      if (config.canFollowWithoutReboot(machine.config)) world.takeDown(machine, () => world.activate(machine, config));
      else world.startReboot(machine);
    }
    // The real provider fails here, with the config delivered (pulumiverse/pulumi-talos#208).
    if (inputs.timeouts && !["create", "update", "delete"].every((key) => at(inputs, `timeouts.${key}`)))
      world.violations.push(
        `the first config of ${machine.nodeName} sets only some timeouts: recovered raw state does not byte-for-byte match the original raw state`,
      );
    return { machineConfiguration: secret(text) };
  };
  return {
    create: async (inputs) => ({ id: "machine_configuration_apply", ...(await apply(inputs)) }),
    update: (_id, _state, inputs) => apply(inputs),
  };
}

/** The factory hashes its own serialisation of a schematic. */
export function schematicId(text: string): string {
  const { overlay, customization = {}, ...rest } = parse(text) as { overlay?: Data; customization?: Data };
  const { extraKernelArgs, systemExtensions, ...others } = customization;
  const [unknown] = Object.keys({ ...rest, ...others });
  if (unknown) throw new Refusal(`field ${unknown} not found in type schematic.Schematic`);
  const canonical = {
    overlay: overlay && {
      image: overlay.image,
      name: overlay.name,
      options: overlay.options && (parse(stringify(overlay.options, { sortMapEntries: true })) as Data),
    },
    customization: { extraKernelArgs, systemExtensions },
  };
  return createHash("sha256")
    .update(stringify(JSON.parse(JSON.stringify(canonical)), { indent: 4, lineWidth: 0 }))
    .digest("hex");
}

export function talosProvider(world: World): ProviderModel {
  const schematic: ResourceModel = {
    create: (inputs, { config }) => {
      const text = at(inputs, "schematic") ?? "customization: {}";
      const factory = new URL(at(config, "imageFactoryUrl") ?? "https://factory.talos.dev").host;
      world.sentToFactories.add(`${factory} ${schematicId(text)}`);
      world.schematics.set(schematicId(text), text);
      return { id: schematicId(text) };
    },
    update: () => refuse("an update cannot change a schematic's id, which would go stale"),
  };
  const getConfiguration = async (args: Data): Promise<Data> => {
    const text = (key: string, fallback = ""): string => at(args, key) ?? fallback;
    const flags = [
      ...["--with-secrets", secretsFile(args.machineSecrets), "--output-types", text("machineType"), "--output", "-"],
      ...[
        "--talos-version",
        text("talosVersion", "v1.13"),
        "--kubernetes-version",
        text("kubernetesVersion", "1.36.0").replace(/^v/, ""),
      ],
      ...[
        "--install-image",
        "ghcr.io/siderolabs/installer:v1.13.0",
        `--with-docs=${args.docs === true}`,
        `--with-examples=${args.examples === true}`,
      ],
    ];
    const patches = patchFlags(
      args.machineType === "worker" ? "--config-patch-worker" : "--config-patch-control-plane",
      args,
    );
    return {
      machineConfiguration: await real(
        "talosctl",
        "gen",
        "config",
        text("clusterName"),
        text("clusterEndpoint"),
        ...flags,
        ...patches,
      ),
    };
  };
  // The real provider generates a config in its own process, without the cost of starting talosctl.
  const generated = new Map<string, Promise<Data>>();
  const generateOnce = (args: Data): Promise<Data> =>
    remembered(generated, JSON.stringify(args), () => getConfiguration(args));
  return {
    name: "talos",
    version: "0.8.1",
    resources: {
      "talos:machine/secrets:Secrets": secretsResource(world),
      "talos:machine/configurationApply:ConfigurationApply": applyResource(world),
      "talos:imageFactory/schematic:Schematic": schematic,
    },
    functions: { "talos:machine/getConfiguration:getConfiguration": generateOnce },
  };
}
