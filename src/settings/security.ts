/** The settings for disk encryption, the nodes' firewall and logins with OpenID Connect. */
import type { z } from "zod";
import { strictObject } from "./check.ts";
import { cidr, coerce, flag, listOf, mapOf, name, oneOf, portRange, sourceCidr, stringMatching } from "./values.ts";

export const diskEncryption = oneOf("nodeId", "tpm", "none");

const firewall = strictObject({
  /** Whether it is on. */
  enabled: flag.default(true),
  /** Further ranges that nodes are in. Needed for nodes whose platform has no `network`. */
  nodeCidrs: listOf(cidr).default([]),
  /** More traffic to let in on every node, keyed by name. */
  rules: mapOf(
    name,
    strictObject({
      /** The protocol to let in. */
      protocol: oneOf("tcp", "udp").default("tcp"),
      /** A port, or a range such as `30000-32767`. */
      port: portRange,
      /** The ranges that it may come from; by default the nodes and the pods. */
      sourceCidrs: listOf(sourceCidr)
        .refine((ranges) => ranges.length > 0, "a list of at least one range")
        .optional(),
    }),
  ).default({}),
});

export const nodeFirewallSchema: z.ZodType<z.output<typeof firewall>, z.input<typeof firewall> | boolean> = coerce(
  firewall,
  (value) => (flag.safeParse(value).success ? { enabled: value } : value),
);

const word = stringMatching(/^\S+$/, "one word, without spaces");
const groups = listOf(stringMatching(/^\S(.*\S)?$/, "a group's name")).default([]);

export const oidcSchema = strictObject({
  /** The issuer, exactly as its tokens name it. The control planes must reach it, and trust its certificate. */
  issuerUrl: stringMatching(
    (value) => /^https:\/\/[^\s?#@]+$/.test(value) && URL.canParse(value) && !value.includes("/.well-known/"),
    "the issuer's https:// URL, without a query or /.well-known/. The API server does not start with any other",
  ),
  /** The client that tokens must be issued for. */
  clientId: word,
  /** The claim with the user's name. Kubernetes knows the user as `oidc:NAME`. */
  usernameClaim: word.default("email"),
  /** The claim with the user's groups. Kubernetes knows each as `oidc:NAME`. */
  groupsClaim: word.default("groups"),
  /** The scopes that the kubeconfig asks for, besides `openid`. */
  scopes: listOf(word).default(["email", "groups"]),
  /** The issuer's groups that get the ClusterRole `cluster-admin`. */
  adminGroups: groups,
  /** The issuer's groups that get the ClusterRole `view`. */
  viewerGroups: groups,
});
