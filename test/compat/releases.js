/**
 * The releases whose stacks the current code must take over. Add a line for each new release, and remove none.
 * `stateFormat` goes up when a release writes a state or annotations that the one before cannot read.
 * `faults` match the invariants that the release itself breaks in a first `up`.
 */
export const RELEASES = [
  { commit: "82713c27c581d8204dd716dfc4eb42a0170cbbd0", stateFormat: 1, faults: [/timeouts/, /Sys\.Console/] },
];
