/** Quotes any text as one word of a POSIX shell command. */
export const quote = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

export const commandLine = (...words: string[]): string => words.map(quote).join(" ");
