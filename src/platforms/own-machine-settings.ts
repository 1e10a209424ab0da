import { strictObject } from "../settings/check.ts";
import { diskSettings } from "../settings/install-disk.ts";
import { nodeSettings, poolSettings } from "../settings/node.ts";
import { address, flag, input, name, stringMatching, text } from "../settings/values.ts";

export const ownMachineSchema = strictObject({
  /** The node's identity and host name. */
  name,
  ...poolSettings,
  /** The group that `maxUnavailable` counts in. */
  pool: name.default("default"),
  /** Something that changes when the machine is rebuilt and only then, such as its resource's id. */
  id: input(text),
  /** The node's own address on the cluster's network. */
  address: input(address),
  /** Where Pulumi reaches the node, if not at `address`. */
  publicAddress: input(address).optional(),
  /** The Image Factory's name for the platform that the machine's image was built for. */
  imagePlatform: stringMatching(/^[a-z0-9-]+$/, "a platform such as metal, nocloud or openstack").default("metal"),
  /** Resets the machine when it leaves the cluster. Set it for one that your program does not delete. */
  resetOnRemoval: flag.default(false),
  ...diskSettings,
  ...nodeSettings,
});
