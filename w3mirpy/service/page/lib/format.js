// Numbers, sizes and times in words.

const UNITS = [["year", 31536000], ["month", 2592000], ["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];

export function number(value) {
  return value.toLocaleString("en");
}

export function counted(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function size(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

export function duration(seconds) {
  const [unit, length] = UNITS.find(([, each]) => seconds >= each) ?? UNITS.at(-1);
  return counted(Math.round(seconds / length), unit);
}

export function ago(moment) {
  const seconds = (Date.now() - new Date(moment)) / 1000;
  return seconds < 60 ? "just now" : `${duration(seconds)} ago`;
}

export function day(moment) {
  return new Date(moment).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export function dayAndTime(moment) {
  return new Date(moment).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** An address without its scheme, for places where it is only read. */
export function address(url) {
  return url.replace(/^https?:\/\//, "");
}

/** A message of the program as a sentence. One that starts with an address or a file name keeps its case. */
export function sentence(message) {
  const text = message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
  return /[.?!]$/.test(text) ? text : `${text}.`;
}
