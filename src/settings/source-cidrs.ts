import { z } from "zod";
import { input, listOf, sourceCidr, stringMatching } from "./values.ts";

export const firewallKey = stringMatching(/^[\w-]{1,60}$/, "a name of letters, digits and -_");

/** The ranges that traffic may come from. The map form gives an Output a name, which its AWS rule's URN needs. */
export const sourceCidrs = z.union(
  [listOf(input(sourceCidr)), z.record(firewallKey, input(sourceCidr))],
  "a list of ranges, such as [a, b], or a map from name to range",
);
