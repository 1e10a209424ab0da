/**
 * One control plane, of a real etcd and a real API server that encrypts Secrets as Talos' does. `talos` stands in for
 * the Talos API with etcd's own tools, which run the code that Talos links to.
 */
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { kubectl } from "../../../src/clients/kubectl.ts";
import { readBundle } from "../../../src/talos/bundle.ts";
import { kubeconfig as issue, oneRun } from "../../../src/talos/credentials.ts";
import { CACHE, daemon, eventually, flags, run, scratch } from "./processes.js";

const tool = (name) => join(CACHE, "current/bin", name);
const succeeds = (promise) =>
  promise.then(
    () => true,
    () => false,
  );

/** `number` keeps the ports and folders of two control planes apart. */
export async function startEtcdNode(number, folder) {
  const home = (name) => scratch(`node-${number}/${name}`);
  mkdirSync(home(""));
  const [client, peer] = [12379, 12380].map((port) => `http://127.0.0.1:${port + 10 * number}`);
  const port = 16443 + number;
  const bundle = await run("talosctl", ["gen", "secrets", "--output-file", "-"]);
  const { certs, secrets } = readBundle(bundle).secrets;
  const files = { "ca.crt": certs.k8s.cert, "ca.key": certs.k8s.key, "account.key": certs.k8sServiceaccount.key };
  for (const [name, encoded] of Object.entries(files)) writeFileSync(home(name), Buffer.from(encoded, "base64"));
  const providers = [{ secretbox: { keys: [{ name: "key2", secret: secrets.secretboxEncryptionSecret }] } }];
  const encryption = {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "EncryptionConfiguration",
    resources: [{ resources: ["secrets"], providers }],
  };
  writeFileSync(home("encryption.yaml"), stringify(encryption));
  await run("openssl", [
    ...[
      "req",
      "-x509",
      "-subj",
      "/CN=api",
      "-CA",
      home("ca.crt"),
      "-CAkey",
      home("ca.key"),
      "-newkey",
      "rsa:2048",
      "-nodes",
    ],
    ...["-keyout", home("api.key"), "-out", home("api.crt"), "-addext", "subjectAltName=IP:127.0.0.1"],
  ]);

  const access = {
    cluster: "lab",
    authorities: certs,
    apiUrls: [`https://127.0.0.1:${port}`],
    timeouts: { drainMinutes: 1, nodeMinutes: 2 },
  };
  const member = {
    name: "cp-1",
    "data-dir": home("etcd"),
    "initial-cluster": `cp-1=${peer}`,
    "initial-advertise-peer-urls": peer,
  };
  const etcdctl = (...args) => run(tool("etcdctl"), [`--endpoints=${client}`, "--command-timeout=2s", ...args]);
  const processes = [];
  let boots = 0;
  function start() {
    const urls = { "listen-client-urls": client, "advertise-client-urls": client, "listen-peer-urls": peer };
    const api = {
      "etcd-servers": client,
      "secure-port": port,
      "advertise-address": "192.0.2.1",
      "service-cluster-ip-range": "10.96.0.0/12",
      "client-ca-file": home("ca.crt"),
      "tls-cert-file": home("api.crt"),
      "tls-private-key-file": home("api.key"),
      "service-account-issuer": "https://lab",
      "service-account-key-file": home("account.key"),
      "service-account-signing-key-file": home("account.key"),
      "encryption-provider-config": home("encryption.yaml"),
    };
    processes.push(daemon(`etcd-${number}`, tool("etcd"), flags({ ...member, ...urls })));
    processes.push(daemon(`api-of-${number}`, tool("kube-apiserver"), flags(api)));
  }
  const stop = () =>
    Promise.all(processes.splice(0).map((child) => (child.ref(), child.kill("SIGKILL") && once(child, "exit"))));

  const talos = {
    nodeName: async () => "cp-1",
    bootId: async () => String(boots),
    hasEtcdData: async () => existsSync(home("etcd/member")),
    memberIsHealthy: () => succeeds(etcdctl("endpoint", "health")),
    snapshot: (_, file) => etcdctl("snapshot", "save", file),
    copyDatabase: async (_, to) => (copyFileSync(home("etcd/member/snap/db"), join(to, "db")), join(to, "db")),
    async wipeEtcd() {
      await stop();
      rmSync(home("etcd"), { recursive: true });
      boots++;
    },
    async recover(_, snapshot) {
      await etcdctl("snapshot", "restore", snapshot, ...flags(member));
      start();
    },
    restartKubelet: async () => {},
  };

  start();
  const kube = kubectl(access, folder);
  await eventually(() => kube.checkReady());
  const kubeconfig = home("kubeconfig");
  writeFileSync(kubeconfig, issue("lab", certs.k8s, oneRun(Date.now()), access.apiUrls[0]));
  const publisher = {
    kubeconfig,
    controllers: "root-ca-cert-publisher",
    "root-ca-file": home("ca.crt"),
    "leader-elect": false,
    "secure-port": 0,
  };
  processes.push(daemon(`controllers-${number}`, tool("kube-controller-manager"), flags(publisher)));
  await eventually(async () => (await kube.get("configmap", "default", "kube-root-ca.crt")).data);

  const controlplane = stringify({
    cluster: { secretboxEncryptionSecret: parse(bundle).secrets.secretboxencryptionsecret },
  });
  return { access, baseConfigs: { controlplane }, talos, kube, kubeconfig, stop };
}
