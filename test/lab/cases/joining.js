import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { kubectl } from "../../../src/clients/kubectl.ts";
import { PrivateFolder } from "../../../src/util/private-folder.ts";
import { get } from "../support/control-plane.js";
import { onGuest } from "../support/guest.js";
import { API_ADDRESSES, GUEST_ADDRESS } from "../support/network.js";
import { names, provideImageAndNetwork, runPod, tokens } from "../support/pods.js";
import { eventually, scratch } from "../support/processes.js";
import { declared, NODE, PREVIOUS, tryUp, up, withValues } from "../support/stack.js";

export function joining() {
  it("fails with the kubelet's log if its token is bad", async () => {
    const edit = (stdin) => withValues(stdin, { TOKEN: "abcdef.0123456789abcdef" });
    const { ok, output } = await tryUp({ kubernetesVersion: PREVIOUS, edit });
    assert.equal(ok, false);
    assert.match(output, /has not registered[^]*kubelet's log[^]*(Unauthorized|provide credentials)/);
    assert.deepEqual(await names("nodes"), []);
    assert.deepEqual(await tokens(), []);
  });

  it("joins through HAProxy, and leaves no token behind", async (t) => {
    const { output } = await up({ kubernetesVersion: PREVIOUS });
    const { metadata, spec, status } = await get("node", NODE);
    const { kubeletVersion, containerRuntimeVersion, osImage } = status.nodeInfo;
    t.diagnostic(`${osImage}, ${containerRuntimeVersion}, kubelet ${kubeletVersion}`);
    assert.equal(kubeletVersion, PREVIOUS);
    assert.equal(metadata.labels.team, "lab");
    assert.ok(spec.taints.some(({ key }) => key === "lab"));
    assert.equal(status.addresses.find(({ type }) => type === "InternalIP").address, GUEST_ADDRESS);

    assert.match(await onGuest("cat /etc/kubernetes/kubelet.conf"), /server: https:\/\/127\.0\.0\.1:7445/);
    const backends = await onGuest("cat /etc/haproxy/haproxy.cfg");
    for (const address of API_ADDRESSES) assert.ok(backends.includes(` ${address}:6443`), backends);
    assert.equal(await onGuest("apt-mark showhold"), "kubelet");
    assert.match(await onGuest("cat /etc/fstab"), /^# \/swap\.img/);

    assert.deepEqual(await tokens(), []);
    const [, secret] = /^TOKEN='?\w{6}\.(\w{16})/m.exec(declared.join.stdin);
    assert.ok(!output.includes(secret));
  });

  it("renews its Lease, which the rollout takes as a sign of life", () =>
    PrivateFolder.during(async (folder) => {
      const kube = kubectl({ kubeconfig: readFileSync(scratch("admin.kubeconfig"), "utf8") }, folder);
      // A kubelet creates its Lease some seconds after its Node.
      await eventually(async () => assert.ok(await kube.heartbeat(NODE)));
      const first = await kube.heartbeat(NODE);
      await eventually(async () => assert.ok((await kube.heartbeat(NODE)) > first));
      assert.equal(await kube.heartbeat("no-such-node"), undefined);
    }));

  it("runs a pod, whose log kubectl reads", async () => {
    await provideImageAndNetwork();
    await runPod("first");
  });
}
