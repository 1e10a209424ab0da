import { strictObject } from "../settings/check.ts";
import { diskSettings } from "../settings/install-disk.ts";
import { nodeSettings, poolSettings } from "../settings/node.ts";
import { address, flag, input, name, stringMatching, text } from "../settings/values.ts";

export const ownMachineSchema = strictObject({
  /** The node's name, which identifies the node and is its host name. */
  name,
  ...poolSettings,
  /** The name of the node's pool. `maxUnavailable` applies to the nodes of one pool. */
  pool: name.default("default"),
  /** A value that changes when the machine is rebuilt and at no other time, such as the ID of its resource. */
  id: input(text),
  /** The node's own address on the cluster's network. */
  address: input(address),
  /** The address at which Pulumi reaches the node. The default is `address`. */
  publicAddress: input(address).optional(),
  /** The Image Factory's name for the platform that the machine's image was built for. */
  imagePlatform: stringMatching(/^[a-z0-9-]+$/, "a platform such as metal, nocloud or openstack").default("metal"),
  /** Resets the machine when it leaves the cluster. Set it if your program does not delete the machine. */
  resetOnRemoval: flag.default(false),
  ...diskSettings,
  ...nodeSettings,
});
