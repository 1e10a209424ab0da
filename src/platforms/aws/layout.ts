/** Names and ranges that depend only on a zone or an instance type, so that no other setting can change them. */
import { nthSubnet } from "../../util/network.ts";

export const regionOf = (zone: string): string => zone.slice(0, -1);

export const partitionOf = (region: string): string =>
  region.startsWith("cn-") ? "aws-cn" : region.startsWith("us-gov-") ? "aws-us-gov" : "aws";

/** Splits the VPC into eight public and eight private subnets. The zone's letter picks one of each. */
export function subnetCidr(vpcCidr: string, zone: string, tier: "public" | "private"): string {
  return nthSubnet(vpcCidr, 4, "abcdefgh".indexOf(zone.slice(-1)) + (tier === "private" ? 8 : 0));
}

/** Graviton families have a `g` right after their generation, as in `m7g`, `c7gn` and `g5g`. */
export const architectureOf = (instanceType: string): "amd64" | "arm64" =>
  /^(a1\.|[a-z]+\d+g|p\d+e-gb)/.test(instanceType) ? "arm64" : "amd64";

const XEN_FAMILIES = /^(t[12]|m[1-4]|c[134]|r[34]|x1e?|i[23]|d2|h1|f1|g2|g3s?|p[23])\./;
const NITRO_WITHOUT_UEFI = /^(dl1|g4ad|p4de?|vt1|u-\d+tb1)\.|\.metal/;

/** The types that are known to boot only with BIOS. Every Arm type has UEFI. */
export const lacksUefi = (instanceType: string): boolean =>
  architectureOf(instanceType) === "amd64" &&
  (XEN_FAMILIES.test(instanceType) || NITRO_WITHOUT_UEFI.test(instanceType));

/** The name that the cloud controller requires a Node to have. */
export function privateDnsName(address: string, region: string): string {
  return `ip-${address.replaceAll(".", "-")}.${region === "us-east-1" ? "ec2" : `${region}.compute`}.internal`;
}

export const clusterTag = (clusterName: string): Record<string, string> => ({
  [`kubernetes.io/cluster/${clusterName}`]: "owned",
});
