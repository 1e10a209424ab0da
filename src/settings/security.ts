/** The settings for disk encryption, the nodes' firewall and logins with OpenID Connect. */
import type { z } from "zod";
import { strictObject } from "./check.ts";
import { cidr, coerce, flag, listOf, mapOf, name, oneOf, portRange, sourceCidr, stringMatching } from "./values.ts";

export const diskEncryption = oneOf("nodeId", "tpm", "none");

const firewall = strictObject({
  /** Whether the firewall is on. */
  enabled: flag.default(true),
  /** Additional address ranges that contain nodes. Required for nodes whose platform has no `network` setting. */
  nodeCidrs: listOf(cidr).default([]),
  /** Additional rules, keyed by name. Each rule allows incoming traffic to every Talos node. */
  rules: mapOf(
    name,
    strictObject({
      /** The protocol to allow. */
      protocol: oneOf("tcp", "udp").default("tcp"),
      /** A port, or a range such as `30000-32767`. */
      port: portRange,
      /** The address ranges that the traffic may come from. The default is the ranges of the nodes and the pods. */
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
  /**
   * The issuer's URL, exactly as it appears in the `iss` claim of its tokens. The control planes must be able to reach
   * the URL, and must trust its certificate.
   */
  issuerUrl: stringMatching(
    (value) => /^https:\/\/[^\s?#@]+$/.test(value) && URL.canParse(value) && !value.includes("/.well-known/"),
    "the issuer's https:// URL, without a query or /.well-known/. The API server does not start with any other",
  ),
  /** The ID of the client that tokens must be issued for. */
  clientId: word,
  /** The claim that holds the user's name. Kubernetes adds a prefix, so the user is `oidc:NAME` in RBAC. */
  usernameClaim: word.default("email"),
  /** The claim that holds the user's groups. Kubernetes adds a prefix, so each group is `oidc:NAME` in RBAC. */
  groupsClaim: word.default("groups"),
  /** The scopes that the kubeconfig requests in addition to `openid`. */
  scopes: listOf(word).default(["email", "groups"]),
  /** The issuer's groups that get the ClusterRole `cluster-admin`. */
  adminGroups: groups,
  /** The issuer's groups that get the ClusterRole `view`. */
  viewerGroups: groups,
});
