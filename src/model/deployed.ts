import type { Data } from "../util/data.ts";

/** Pulumi's type token and a resource's outputs, keyed by URN. Only an exported state has the inputs too. */
export type ResourceStates = Record<string, { type: string; outputs?: Data; inputs?: Data }>;

const nameIn = (urn: string): string => urn.split("::").slice(3).join("::");

/** The outputs that the stack's resources had before this `up`. A type is named without its module, as `aws:Subnet`. */
export class Deployed {
  /** False if the state could not be read. Then it looks empty. */
  readonly isKnown: boolean;
  readonly #states: ResourceStates;
  readonly #prefix: string;
  readonly #name: string;

  /** With a component's URN, only the resources below it count, and each is named by what follows the component's name. */
  constructor(states: ResourceStates | undefined, componentUrn: string) {
    this.isKnown = states !== undefined;
    this.#states = states ?? {};
    this.#prefix = `${componentUrn.split("::").slice(0, 3).join("::")}$`;
    this.#name = nameIn(componentUrn);
  }

  all<Outputs = Data>(type: string): Map<string, Outputs> {
    return this.#select(type, this.#prefix) as Map<string, Outputs>;
  }

  get<Outputs = Data>(type: string, suffix = ""): Outputs | undefined {
    return this.all<Outputs>(type).get(suffix);
  }

  /** The Helm release of one of the component's add-ons. Its parent is the caller's choice. */
  release(suffix: string): Data | undefined {
    return this.#select("kubernetes:Release", "").get(suffix);
  }

  #select(type: string, prefix: string): Map<string, Data> {
    const found = Object.entries(this.#states).flatMap(([urn, state]) => {
      const name = nameIn(urn);
      const isOurs = urn.startsWith(prefix) && `${name}-`.startsWith(`${this.#name}-`);
      const matches = isOurs && state.type.replace(/:.*:/, ":") === type;
      return matches ? [[name.slice(this.#name.length + 1), state.outputs ?? {}] as const] : [];
    });
    return new Map(found);
  }
}
