/** One word of a POSIX shell command, whatever the text holds. */
export const quote = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

export const commandLine = (...words: string[]): string => words.map(quote).join(" ");
