// A user's unit test of `Cluster`, with the mocks of Pulumi's testing guide. It takes `{ stacks, preview }` as JSON,
// and prints the names of the registered resources, and each cluster's outputs.
import * as pulumi from "@pulumi/pulumi";
import { Cluster } from "../../components/index.ts";

// The SDK captures a stack trace for every promise, which would be most of this program's time.
Error.stackTraceLimit = 0;

const { stacks, preview } = JSON.parse(process.argv[2]);
const resources = [];
const mocks = {
  newResource({ name, inputs }) {
    resources.push(name);
    return { id: `${name}_id`, state: inputs };
  },
  call: ({ inputs }) => inputs,
};
await pulumi.runtime.setMocks(mocks, "project", "stack", preview);

const outputs = {};
for (const [name, settings] of Object.entries(stacks)) {
  const cluster = new Cluster(name, settings);
  outputs[name] = {};
  for (const key of ["kubeconfig", "talosconfig", "talosSecrets", "endpoint", "dnsRecord", "nodes"])
    outputs[name][key] = (await cluster[key].isKnown) ? await cluster[key].promise() : "unknown";
}
process.once("beforeExit", () => console.log(JSON.stringify({ resources, outputs })));
