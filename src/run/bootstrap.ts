/** Starts etcd, once in a cluster's life, and waits for the Kubernetes API. */
import type { Access, Targets } from "../protocol/payloads.ts";
import type { Session } from "../reconcile/context.ts";
import { identify } from "../reconcile/observe/observe.ts";
import { checkRoute } from "../reconcile/observe/route.ts";
import { describeContact } from "../reconcile/state.ts";
import { explaining, report, Stop, waitUntil } from "../reconcile/wait.ts";

/**
 * Talos refuses a bootstrap only on a node that itself has etcd data; on any other it starts a second cluster. So every
 * control plane is asked first, each time, which also lets an interrupted `up` finish.
 */
export async function bootstrap({ talos, input }: Session<Targets>): Promise<void> {
  await checkRoute(talos, input.targets);
  const [first] = input.targets;
  if (!first) throw new Stop("No control plane is running yet. Run `pulumi up` again.");
  const explain = (reason: string): string => `${reason}\nLook at the node's console, then run \`pulumi up\` again.`;
  const attempt = async (): Promise<string | void> => {
    const states = await Promise.all(
      input.targets.map(async (target) => {
        const contact = await identify(talos, target);
        if (contact.kind !== "ours") return `${target.name}: ${describeContact({ contact, dial: target.dial })}`;
        return talos.hasEtcdData(target).catch((error: Error) => `${target.name}: ${error.message}`);
      }),
    );
    if (states.includes(true)) return report("etcd is bootstrapped already");
    const obstacle = states.find((state) => typeof state === "string");
    if (obstacle !== undefined) return obstacle;
    await talos.bootstrap(first);
    report(`${first.name}: bootstrapped etcd`);
  };
  await explaining(explain, () => waitUntil("the control planes", input.timeouts.nodeMinutes, attempt));
}

export async function awaitApi({ kube, input }: Session<Access>): Promise<void> {
  const explain = (reason: string): string =>
    `${reason}\nCheck that this address leads to the control planes from here, and that they can pull images, then run \`pulumi up\` again. ` +
    "If every control plane was rebuilt, etcd is empty: restore it with `talosctl bootstrap --recover-from SNAPSHOT`, which Talos accepts once the node has installed itself and rebooted.";
  await explaining(explain, () =>
    waitUntil(`the Kubernetes API at ${kube.url}`, input.timeouts.nodeMinutes, () => kube.checkReady()),
  );
  report(`the Kubernetes API answers at ${kube.url}`);
}
