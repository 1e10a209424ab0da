/** The environment variables through which the `talos-anywhere` command talks to the program and to its actions. */

/** A private folder. In a preview, the components write to it what they would deploy. */
export const PLAN_VARIABLE = "TALOS_ANYWHERE_PLAN";
/** The file that `pulumi` was given in place of the stack's own. */
export const STACK_FILE_VARIABLE = "TALOS_ANYWHERE_STACK_FILE";
/** The names of the nodes whose drift this `up` puts back, separated by commas. */
export const SYNC_VARIABLE = "TALOS_ANYWHERE_SYNC";
