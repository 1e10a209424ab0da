/** Credentials inside URLs: a password or token before the host, or a signed query. */

/** SSH's bare user name is no credential. The second form is a password with a slash, which is not a port. */
const USER_INFO = /(?<=:\/\/)(?!(?<=ssh:\/\/)[\w.-]+@)(?:[^\s/]+|[^\s/:@]+:(?!\d*\/)[^\s@]+)(?=@)/g;
const QUERY = /(?<=[?&][\w-]{0,40}(?:token|key|secret|password|sig|signature|credential|auth)=)[^\s&"]+/gi;

/** The text with every URL's credentials replaced. */
export const redactUrls = (text: string): string => text.replace(USER_INFO, "[secret]").replace(QUERY, "[secret]");

export const hasUrlCredential = (text: string): boolean => redactUrls(text) !== text;
