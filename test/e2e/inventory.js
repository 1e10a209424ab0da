// The file in which a person lends machines to the end-to-end test.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";

const versions = z.tuple([z.string(), z.string()]);

// The product checks the keys that go into the stack file.
const schema = z.strictObject({
  network: z.looseObject({}),
  vip: z.ipv4(),
  talosVersions: versions,
  kubernetesVersions: versions,
  settings: z.looseObject({}).default({}),
  machines: z
    .array(
      z.looseObject({
        address: z.ipv4(),
        maintenanceAddress: z.ipv4().optional(),
        powerOff: z.string(),
        powerOn: z.string(),
      }),
    )
    .length(4),
});

export function readInventory(file) {
  const { data, error } = schema.safeParse(parse(readFileSync(file, "utf8")));
  if (error) throw new Error(`${file} is not like test/e2e/inventory.example.yaml:\n${z.prettifyError(error)}`);
  return data;
}
