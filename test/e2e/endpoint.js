// Measures for how long the cluster's endpoint is away.
import { readFileSync } from "node:fs";
import { get } from "node:https";
import { setTimeout } from "node:timers/promises";
import { parse } from "yaml";

/** Asks `/readyz` four times a second during `work`. Gives the longest time without a good answer, in seconds. */
export async function longestOutage(kubeconfig, work) {
  const { clusters, users } = parse(readFileSync(kubeconfig, "utf8"));
  const [{ cluster }, { user }] = [clusters[0], users[0]];
  const [ca, cert, key] = [
    cluster["certificate-authority-data"],
    user["client-certificate-data"],
    user["client-key-data"],
  ].map((text) => Buffer.from(text, "base64"));
  const answeredAt = [Date.now()];
  const ask = () =>
    get(`${cluster.server}/readyz`, { ca, cert, key, agent: false, signal: AbortSignal.timeout(5000) }, (response) => {
      if (response.statusCode === 200) answeredAt.push(Date.now());
      response.on("error", () => {}).resume();
    }).on("error", () => {});
  const timer = setInterval(ask, 250);
  try {
    await work();
    await setTimeout(1000);
  } finally {
    clearInterval(timer);
  }
  return Math.max(...answeredAt.map((time, at) => (answeredAt[at + 1] ?? Date.now()) - time)) / 1000;
}
