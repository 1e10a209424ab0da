import type { z } from "zod";
import { strictObject } from "../../settings/check.ts";
import { diskSettings } from "../../settings/install-disk.ts";
import { nodeSettings, poolsOf } from "../../settings/node.ts";
import { address, dnsName, flag, freeMap, macAddress, stringMatching, text } from "../../settings/values.ts";
import { lanSettings } from "../lan.ts";

export const machineSettings = {
  ...nodeSettings,
  ...diskSettings,
  /**
   * The network interface that gets `address` as its static address. If neither `interface` nor `mac` is set, the node
   * must get its address from DHCP or from your patches.
   */
  interface: stringMatching(/^[\w.-]{1,15}$/, "an interface name such as enp2s0").optional(),
  /** The Image Factory overlay that a single-board computer needs. */
  overlay: strictObject({
    /** The overlay's name, such as `rpi_generic`. */
    name: text,
    /** The overlay's image, such as `siderolabs/sbc-raspberrypi`. */
    image: text,
    /** The overlay's own options, such as `configTxtAppend`. */
    options: freeMap.optional(),
  }).optional(),
  /**
   * Installs the Secure Boot image of Talos. The machine must have booted from a Secure Boot image. It cannot change
   * after the node has joined.
   */
  secureBoot: flag.default(false),
  /**
   * The platform that the machine runs on, as the Image Factory names it, such as `nocloud`. The default is `metal`.
   */
  imagePlatform: stringMatching(/^[a-z][a-zA-Z0-9-]*$/, "a platform such as nocloud or hcloud").optional(),
  /**
   * Marks a machine that was already a node of this cluster before the stack managed it. The stack sends it no initial
   * machine config, and `pulumi destroy` leaves it running.
   */
  adopted: flag.default(false),
};

export const metalSchema = strictObject({
  /** The LAN that the machines are on. Required for static addresses and for `vip`. */
  network: strictObject(lanSettings).optional(),
  /** Groups of similar nodes, keyed by name. */
  pools: poolsOf(
    machineSettings,
    {
      /**
       * The node's IP address. If `interface` or `mac` is set, the stack configures it as a static address, which
       * cannot change after the node has joined.
       */
      address,
      /**
       * The address that the machine has in maintenance mode. Set it if DHCP gives the machine an address other than
       * `address`.
       */
      maintenanceAddress: address.optional(),
      /**
       * The MAC address of the network interface that gets `address` as its static address. Use it instead of
       * `interface`.
       */
      mac: macAddress.optional(),
      /**
       * The name of the Kubernetes Node, for adopted nodes only. Set it if the name differs from the node's key under
       * `nodes`, as a fully qualified name does.
       */
      nodeName: dnsName.optional(),
    },
    {},
  ),
});

export type MetalSettings = z.output<typeof metalSchema>;
