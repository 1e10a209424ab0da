/** Defaults that a cluster keeps from its creation, so that a new release changes no running cluster. */

export interface Defaults {
  /** The settings are checked before this is known, so it must have the same minor in every cluster. */
  ciliumVersion: string;
  /** Flannel is told which link leads to the other nodes. */
  flannelLink: boolean;
  /** Controllers tolerate taints by name, and not every taint. */
  namedTolerations: boolean;
}

/** For a new cluster. */
export const DEFAULTS: Defaults = { ciliumVersion: "1.19.8", flannelLink: true, namedTolerations: true };

/** For a cluster whose state lacks the key. Never change a value here. */
const UNRECORDED: Defaults = { ciliumVersion: "1.19.6", flannelLink: false, namedTolerations: false };

export const defaultsFrom = (recorded: Partial<Defaults> = {}): Defaults => ({ ...UNRECORDED, ...recorded });
