/** etcd, three API servers and their controllers, with the flags and bindings by which Talos admits a kubelet. */
import { join } from "node:path";
import { API_ADDRESSES } from "./network.js";
import { createAuthority, issue, kubeconfigFor } from "./pki.js";
import { CACHE, daemon, eventually, flags, run, scratch } from "./processes.js";

const ETCD = "http://127.0.0.1:2379";
/** The one that no test kills. */
const STEADY_API = `https://${API_ADDRESSES[2]}:6443`;
const BINDINGS = {
  "system:node-bootstrapper": ["system:bootstrappers:nodes", "system:nodes"],
  "system:certificates.k8s.io:certificatesigningrequests:nodeclient": ["system:bootstrappers:nodes"],
  "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient": ["system:nodes"],
};

const start = (program, values, name = program) => daemon(name, join(CACHE, "current/bin", program), flags(values));
const asAdmin = () => flags({ kubeconfig: scratch("admin.kubeconfig"), "cache-dir": scratch("kubectl") });

export const kubectl = (...args) => run("kubectl", [...asAdmin(), ...args]);
export const get = async (...args) => JSON.parse(await kubectl("get", "--output=json", ...args));
export const apply = (object) => run("kubectl", [...asAdmin(), "apply", "--filename=-"], JSON.stringify(object));

/** Their processes, by address. */
export const apiServers = new Map();

async function startApiServer(address, extra) {
  const settings = {
    ...extra,
    "bind-address": address,
    "advertise-address": address,
    "etcd-servers": ETCD,
    "anonymous-auth": false,
    "enable-bootstrap-token-auth": true,
    "authorization-mode": "Node,RBAC",
    "enable-admission-plugins": "NodeRestriction",
    "service-cluster-ip-range": "10.96.0.0/12",
    "client-ca-file": scratch("ca.crt"),
    "tls-cert-file": scratch("api.crt"),
    "tls-private-key-file": scratch("api.key"),
    "kubelet-preferred-address-types": "InternalIP,ExternalIP,Hostname",
    "kubelet-client-certificate": scratch("kubelet-client.crt"),
    "kubelet-client-key": scratch("kubelet-client.key"),
    "service-account-issuer": STEADY_API,
    "service-account-key-file": scratch("service-account.key"),
    "service-account-signing-key-file": scratch("service-account.key"),
  };
  apiServers.set(address, start("kube-apiserver", settings, `api-${address}`));
  await eventually(() => kubectl(`--server=https://${address}:6443`, "get", "--raw=/readyz"));
}

async function startControllers() {
  const alone = async (name) => ({
    kubeconfig: await kubeconfigFor(name, `/CN=system:${name}`, STEADY_API),
    "leader-elect": false,
    "secure-port": 0,
  });
  start("kube-scheduler", await alone("kube-scheduler"));
  start("kube-controller-manager", {
    ...(await alone("kube-controller-manager")),
    controllers: "*,tokencleaner",
    "use-service-account-credentials": true,
    "allocate-node-cidrs": true,
    "cluster-cidr": "10.244.0.0/16",
    "root-ca-file": scratch("ca.crt"),
    "cluster-signing-cert-file": scratch("ca.crt"),
    "cluster-signing-key-file": scratch("ca.key"),
    "service-account-private-key-file": scratch("service-account.key"),
    // The default is a folder of the host's, which it would create.
    "flex-volume-plugin-dir": scratch("flex-volumes"),
  });
}

/** `others` are the addresses of the API servers besides the steady one, which gets the `extra` flags. */
export async function startControlPlane(others = API_ADDRESSES.slice(0, 2), extra = {}) {
  start("etcd", { "data-dir": scratch("etcd"), "listen-client-urls": ETCD, "advertise-client-urls": ETCD });
  await createAuthority();
  await issue("api", "/CN=kube-apiserver", ["127.0.0.1", "10.96.0.1", ...API_ADDRESSES]);
  await issue("kubelet-client", "/O=system:masters/CN=apiserver-kubelet-client");
  await kubeconfigFor("admin", "/O=system:masters/CN=admin", STEADY_API);
  // The first alone, because they race to fill an empty etcd.
  await startApiServer(API_ADDRESSES[2], extra);
  await Promise.all([startControllers(), ...others.map((address) => startApiServer(address))]);
  for (const [role, groups] of Object.entries(BINDINGS)) {
    const subjects = groups.map((group) => `--group=${group}`);
    await kubectl("create", "clusterrolebinding", `lab:${role}`, `--clusterrole=${role}`, ...subjects);
  }
  await eventually(() => kubectl("get", "serviceaccount/default", "configmap/kube-root-ca.crt"));
}
