/** Instances that run Ubuntu, for `UbuntuNode` to join. */
import * as pulumi from "@pulumi/pulumi";
import { architectureOf } from "../../../src/platforms/aws/layout.ts";
import type { PlannedInstance } from "../../../src/platforms/aws/plan.ts";
import { warnOnce } from "../../../src/pulumi/errors.ts";
import { cached } from "../../../src/util/data.ts";
import type { UbuntuHost } from "../../ubuntu/node.ts";
import { cloudConfig, loginKey, publicKeyOf, ubuntuHost } from "../ubuntu.ts";
import type { AwsContext } from "./context.ts";
import { type InstanceDeps, launch, newestImage } from "./instances.ts";
import { sdk } from "./sdk.ts";

const CANONICAL = "099720109477";

const KEY_CHANGED =
  "ubuntu.ssh has another key than some Ubuntu instances on AWS were created with. Only new instances get the new key. Add it to ~/.ssh/authorized_keys on the existing ones.";

export function createUbuntuHosts(
  context: AwsContext,
  planned: PlannedInstance[],
  deps: (instance: PlannedInstance) => Omit<InstanceDeps, "ami">,
  ownKey?: pulumi.Input<string>,
): UbuntuHost[] {
  if (planned.length === 0) return [];
  const { name, config, settings, parent } = context;
  const key = loginKey(`${name}-ubuntu`, config, parent);
  const { keyName } = new sdk.ec2.KeyPair(`${name}-ubuntu`, { publicKey: publicKeyOf(key) }, { parent });
  const userData = cloudConfig(ownKey, parent);

  const images = new Map<string, pulumi.Output<string>>();
  return planned.map((instance) => {
    const image = `ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-${architectureOf(instance.instanceType)}-server-*`;
    const ami = instance.ami ?? cached(images, image, () => newestImage(context, CANONICAL, image));
    const { instance: machine, id } = launch(context, instance, { ...deps(instance), ami }, { keyName, userData });
    pulumi.all([machine.userData, userData]).apply(([created, desired]) => {
      if ((created || "") !== (desired || "")) warnOnce(KEY_CHANGED);
    });
    const address = settings.private ? machine.privateIp : machine.publicIp;
    return ubuntuHost(
      instance.spec,
      { key, user: "ubuntu" },
      { machine, machineId: id, nodeIp: machine.privateIp, address },
    );
  });
}
