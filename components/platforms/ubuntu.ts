/** What the platforms share in creating Ubuntu machines. */
import * as pulumi from "@pulumi/pulumi";
import type { PrivateKey } from "@pulumi/tls";
import type { NodeSpec } from "../../src/model/machine.ts";
import { orMock } from "../../src/pulumi/engine.ts";
import { SSH_PORT } from "../../src/util/network.ts";
import { sdk } from "../internal/sdks.ts";
import type { TalosConfig } from "../talos/config.ts";
import type { UbuntuHost } from "../ubuntu/node.ts";

export interface UbuntuLoginArgs {
  /** Your own private key. Its public key is also authorized on new Ubuntu machines. */
  ubuntuLoginKey?: pulumi.Input<string>;
}

/** A machine reads its keys only at its first boot, so Pulumi logs in with one that never changes. */
export const loginKey = (name: string, config: TalosConfig, parent: pulumi.Resource): PrivateKey =>
  new sdk.tls.PrivateKey(name, { algorithm: "ED25519" }, { parent, dependsOn: config.checkPassed });

export const publicKeyOf = (key: { publicKeyOpenssh: pulumi.Output<string> }): pulumi.Output<string> =>
  orMock(key.publicKeyOpenssh, () => "").apply((text) => text.trim());

export const ownPublicKey = (privateKeyOpenssh: pulumi.Input<string>, parent: pulumi.Resource): pulumi.Output<string> =>
  pulumi.unsecret(publicKeyOf(sdk.tls.getPublicKeyOutput({ privateKeyOpenssh }, { parent })));

/** The user data that authorizes the user's own key, if there is one. */
export const cloudConfig = (
  ownKey: pulumi.Input<string> | undefined,
  parent: pulumi.Resource,
): pulumi.Output<string> | undefined =>
  ownKey
    ? ownPublicKey(ownKey, parent).apply((key) => `#cloud-config\n${JSON.stringify({ ssh_authorized_keys: [key] })}\n`)
    : undefined;

export function ubuntuHost(
  { name, pool, gpu, labels, taints, maxUnavailable, site }: NodeSpec,
  { key, user }: { key: PrivateKey; user: string },
  machine: Pick<UbuntuHost, "machine" | "machineId" | "address" | "nodeIp">,
): UbuntuHost {
  const ssh = { user, port: SSH_PORT, hostKey: undefined, privateKey: key.privateKeyOpenssh };
  return {
    name,
    pool,
    gpu,
    labels,
    taints,
    maxUnavailable,
    ssh,
    ...machine,
    ...(site?.privateGateway && { hasPublicLink: true }),
  };
}
