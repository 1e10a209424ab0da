/** The Talos end of the tunnel: the link of our patch, set up with wireguard-go as Talos would set it up. */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { batch } from "./network.js";
import { run, scratch } from "./processes.js";

let started;

export async function applyTunnelPatch(patch) {
  const [{ interface: link, mtu, addresses = [], routes, wireguard }] = patch.machine.network.interfaces;
  const peers = wireguard.peers.map(
    ({ publicKey, endpoint, allowedIPs, persistentKeepaliveInterval }) =>
      `[Peer]\nPublicKey=${publicKey}\nEndpoint=${endpoint}\nAllowedIPs=${allowedIPs}\n` +
      `PersistentKeepalive=${parseInt(persistentKeepaliveInterval)}\n`,
  );
  writeFileSync(scratch("talos.conf"), [`[Interface]\nPrivateKey=${wireguard.privateKey}\n`, ...peers].join(""));
  if (!started) execFileSync("wireguard-go", [link], { stdio: "ignore" });
  started = true;
  await run("wg", ["syncconf", link, scratch("talos.conf")]);
  await batch(
    [],
    [
      `link set ${link} mtu ${mtu} up`,
      ...addresses.map((address) => `address replace ${address} dev ${link}`),
      ...routes.map(({ network, source }) => `route replace ${network} dev ${link} src ${source}`),
    ],
  );
}
