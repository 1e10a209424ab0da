/** Such as `1 node` and `3 nodes`. */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A list for a message. A long one is cut. */
export const listed = (items: string[], limit = 12): string =>
  items.slice(0, limit).join(", ") + (items.length > limit ? ` and ${items.length - limit} more` : "");
