/** Instances that run Ubuntu, for `UbuntuNode` to join. */
import * as pulumi from "@pulumi/pulumi";
import { architectureOf } from "../../../src/platforms/aws/layout.ts";
import type { PlannedInstance } from "../../../src/platforms/aws/plan.ts";
import { orMock } from "../../../src/pulumi/engine.ts";
import { warnOnce } from "../../../src/pulumi/errors.ts";
import { cached } from "../../../src/util/data.ts";
import { SSH_PORT } from "../../../src/util/network.ts";
import type { UbuntuHost } from "../../ubuntu/node.ts";
import type { AwsContext } from "./context.ts";
import { type InstanceDeps, launch, newestImage } from "./instances.ts";
import { sdk } from "./sdk.ts";

const CANONICAL = "099720109477";

const KEY_CHANGED =
  "ubuntu.ssh has another key than some Ubuntu instances on AWS were created with. Only new instances follow it: edit ~/.ssh/authorized_keys on the others.";

export function createUbuntuHosts(
  context: AwsContext,
  planned: PlannedInstance[],
  deps: (instance: PlannedInstance) => Omit<InstanceDeps, "ami">,
  ownKey?: pulumi.Input<string>,
): UbuntuHost[] {
  if (planned.length === 0) return [];
  const { name, config, settings, parent } = context;
  // A key pair is read only at an instance's first boot, so Pulumi logs in with one that never changes.
  const key = new sdk.tls.PrivateKey(
    `${name}-ubuntu`,
    { algorithm: "ED25519" },
    { parent, dependsOn: config.checkPassed },
  );
  const publicKey = orMock(key.publicKeyOpenssh, () => "").apply((text) => text.trim());
  const { keyName } = new sdk.ec2.KeyPair(`${name}-ubuntu`, { publicKey }, { parent });
  const userData =
    ownKey &&
    pulumi
      .unsecret(
        orMock(sdk.tls.getPublicKeyOutput({ privateKeyOpenssh: ownKey }, { parent }).publicKeyOpenssh, () => ""),
      )
      .apply((text) => `#cloud-config\n${JSON.stringify({ ssh_authorized_keys: [text.trim()] })}\n`);

  const images = new Map<string, pulumi.Output<string>>();
  return planned.map((instance) => {
    const image = `ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-${architectureOf(instance.instanceType)}-server-*`;
    const ami = instance.ami ?? cached(images, image, () => newestImage(context, CANONICAL, image));
    const { instance: machine, id } = launch(context, instance, { ...deps(instance), ami }, { keyName, userData });
    const { name, pool, gpu, labels, taints } = instance.spec;
    pulumi.all([machine.userData, userData]).apply(([created, desired]) => {
      if ((created || "") !== (desired || "")) warnOnce(KEY_CHANGED);
    });
    const ssh = { user: "ubuntu", port: SSH_PORT, hostKey: undefined, privateKey: key.privateKeyOpenssh };
    return {
      name,
      pool,
      gpu,
      labels,
      taints,
      ssh,
      machine,
      machineId: id,
      nodeIp: machine.privateIp,
      address: settings.private ? machine.privateIp : machine.publicIp,
    };
  });
}
