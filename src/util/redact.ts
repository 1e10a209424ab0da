/** Takes out of a config, or of a chart's values, everything that is or may be a secret. */
import { isData } from "./data.ts";
import { redactUrls } from "./url-credentials.ts";

export const HIDDEN = "[secret]";

/** A shorter secret is recognized only as a whole value, since it may be a part of any text by chance. */
export const DISTINCTIVE_LENGTH = 8;

const SECRET_WORD = "key|secret|token|pass(?:w|ph|$)|pwd|psk|credential|auth|cookie|dsn|licen[cs]e";
/** The names of credentials, and of the places that take any text: files, manifests, environments and command lines. */
const SECRET_KEY = new RegExp(`${SECRET_WORD}|content|header|^(extra)?env|data$|^(args|command|id|value)$`, "i");
/** These have keys that only look like secrets, and are public on a Node or a Pod. */
const PUBLIC_KEY = /(labels|taints|tolerations)$/i;
const SECRET_ASSIGNMENT = new RegExp(String.raw`(${SECRET_WORD})[\w.-]{0,40}\s*[=:]|^(bearer|basic) `, "i");

/** A long word of letters and digits, as keys and tokens have. */
const looksRandom = (text: string): boolean =>
  text.match(/[A-Za-z\d+_=]{20,}/g)?.some((word) => /\d/.test(word) || /[A-Z]{2}.*[a-z]/.test(word)) ?? false;

const isKnownSecret = (text: string, secrets: string[]): boolean =>
  secrets.some((secret) => text === secret || (secret.length >= DISTINCTIVE_LENGTH && text.includes(secret)));

export const redactKey = (key: string, secrets: string[] = []): string =>
  secrets.some((secret) => secret.length >= DISTINCTIVE_LENGTH && key.includes(secret)) ? HIDDEN : redactUrls(key);

function mayBeSecret(text: string, path: string[]): boolean {
  if (text.includes("\n")) return true;
  if (path.some((key) => PUBLIC_KEY.test(key))) return false;
  if (path.some((key) => SECRET_KEY.test(key))) return true;
  // An image's digest looks random too.
  return path.at(-1) !== "image" && (SECRET_ASSIGNMENT.test(text.replace(/\w+:\/\/\S+/g, "")) || looksRandom(text));
}

/**
 * The value as it may be shown. `path` holds the keys that lead to it. `secrets` are the values that the user has marked
 * as secret. If those are not known, any text or number may be one.
 */
export function redact(value: unknown, path: string[], secrets: string[] | undefined): unknown {
  if (Array.isArray(value)) return value.map((item) => redact(item, path, secrets));
  if (isData(value)) {
    const entries = Object.entries(value);
    return Object.fromEntries(
      entries.map(([key, item]) => [redactKey(key, secrets), redact(item, [...path, key], secrets)]),
    );
  }
  if (typeof value !== "string" && typeof value !== "number") return value;
  if (!secrets || isKnownSecret(String(value), secrets)) return HIDDEN;
  const text = redactUrls(String(value));
  if (mayBeSecret(text, path)) return HIDDEN;
  return typeof value === "string" ? text : value;
}
