// The config lines that the page offers to add.

function literal(text) {
  return text.replace(/[?*[\]\\]/g, "\\$&");
}

export function folderOf(url) {
  return url.split("?")[0].replace(/[^/]*$/, "");
}

export function ignoreFolder(folder) {
  return `Ignore: ${literal(folder)}*`;
}

/** Returns `{label, line}` for leaving out files like this one, or null if nothing tells its type. */
export function ignoreType(url, mediaType, startUrl) {
  if (mediaType === "text/html") return null;
  // A wildcard is a search, so a short ending such as ".c" would also keep out ".css", and ".java" all of
  // docs.java.com.
  const ending = new URL(url).pathname.match(/\.[a-z0-9]{3,8}$/i)?.[0];
  if (ending && !startUrl.includes(ending) && !/^\.(php|aspx?|jsp|cgi|html?)$/i.test(ending)) {
    return { label: `All ${ending} files`, line: `Ignore: *${ending}` };
  }
  return mediaType ? { label: `All files of the type ${mediaType}`, line: `Ignore-Type: ${mediaType}` } : null;
}
