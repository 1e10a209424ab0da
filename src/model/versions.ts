import semverMinor from "semver/functions/minor.js";

/** Both Talos and Kubernetes are at major version 1, so minors alone order their releases. */
export const minor = (version: string): number => semverMinor(version);

export const OLDEST_TALOS = 10;
export const NEWEST_TALOS = 14;

/** An older contract would leave the key for secretbox out of the configs. */
export const OLDEST_CONTRACT = 3;

/** The newest config contract that Talos provider 0.8.1 can generate. */
const NEWEST_CONTRACT = 13;

/** The provider would refuse a patch with a document of such a release. It passes on a config that has no patches. */
export const isNewerThanProvider = (talosVersion: string): boolean => minor(talosVersion) > NEWEST_CONTRACT;

/** The Kubernetes minors that a Talos release runs: 1.10 runs 1.28 to 1.33, and each later minor adds one to both. */
function kubernetesRange(talosVersion: string): { oldest: number; newest: number } {
  return { oldest: minor(talosVersion) + 18, newest: minor(talosVersion) + 23 };
}

/** A Talos minor newer than this release knows is assumed to run any Kubernetes version. */
export function talosRuns(talosVersion: string, kubernetesVersion: string): boolean {
  const { oldest, newest } = kubernetesRange(talosVersion);
  return (
    minor(talosVersion) > NEWEST_TALOS || (minor(kubernetesVersion) >= oldest && minor(kubernetesVersion) <= newest)
  );
}

export function describeRange(talosVersion: string): string {
  const { oldest, newest } = kubernetesRange(talosVersion);
  return `Talos 1.${minor(talosVersion)} runs Kubernetes 1.${oldest} to 1.${newest}`;
}

/** The contracts that a cluster now on this version may have been created with, newest first. */
export function possibleContracts(talosVersion: string): string[] {
  const newest = Math.min(minor(talosVersion), NEWEST_CONTRACT);
  return Array.from({ length: newest - OLDEST_TALOS + 1 }, (_, age) => `v1.${newest - age}`);
}

/** The contract of a cluster that is created on this version. */
export const contractFor = (talosVersion: string): string => `v1.${Math.min(minor(talosVersion), NEWEST_CONTRACT)}`;
