import type { z } from "zod";
import { strictObject } from "../../settings/check.ts";
import { diskSettings } from "../../settings/install-disk.ts";
import { nodeSettings, poolsOf } from "../../settings/node.ts";
import { address, dnsName, flag, freeMap, macAddress, stringMatching, text } from "../../settings/values.ts";
import { lanSettings } from "../lan.ts";

export const machineSettings = {
  ...nodeSettings,
  ...diskSettings,
  /** The interface that gets `address` as a static address. Without it or `mac`, DHCP or your patches set one. */
  interface: stringMatching(/^[\w.-]{1,15}$/, "an interface name such as enp2s0").optional(),
  /** The Image Factory overlay of a single-board computer. */
  overlay: strictObject({
    /** Such as `rpi_generic`. */
    name: text,
    /** Such as `siderolabs/sbc-raspberrypi`. */
    image: text,
    /** The overlay's own options, such as `configTxtAppend`. */
    options: freeMap.optional(),
  }).optional(),
  /** Installs the Secure Boot image; the machine must have booted one. Fixed once the node has joined. */
  secureBoot: flag.default(false),
  /** The Image Factory's name for the platform that the machine runs on, such as `nocloud`; by default `metal`. */
  imagePlatform: stringMatching(/^[a-z][a-zA-Z0-9-]*$/, "a platform such as nocloud or hcloud").optional(),
  /** The machine already runs in this cluster. It gets no first config, and a destroy leaves it running. */
  adopted: flag.default(false),
};

export const metalSchema = strictObject({
  /** The machines' network. Needed for static addresses and for a VIP. */
  network: strictObject(lanSettings).optional(),
  /** Groups of similar nodes, keyed by name. */
  pools: poolsOf(
    machineSettings,
    {
      /** Where the node is reached. With `interface` or `mac` it is set as a static address, and then fixed. */
      address,
      /** Where the machine waits in maintenance mode, if DHCP has given it another address than `address`. */
      maintenanceAddress: address.optional(),
      /** Picks the interface for the static address by its MAC address. */
      mac: macAddress.optional(),
      /** The name of an adopted node's Node, if that is a qualified name and so differs from its key. */
      nodeName: dnsName.optional(),
    },
    {},
  ),
});

export type MetalSettings = z.output<typeof metalSchema>;
