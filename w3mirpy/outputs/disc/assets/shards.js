// Loads the index in search/, with no server. Its shards are scripts that call discShards.receive().
"use strict";

const discShards = (() => {
  const FOLDER = new URL("search/", document.currentScript.src);
  const received = new Map();
  let loaded = new Map();
  let version = "";
  let requests = 0;

  async function unpacked(text) {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  }

  function load(name) {
    return new Promise((resolve, reject) => {
      const script = document.createElement("script");
      // The query keeps the browser from answering with what it read from the disc before.
      script.src = new URL(`${name}.js?${Date.now()}-${requests++}`, FOLDER);
      script.onload = script.onerror = () => {
        const text = received.get(script);
        received.delete(script);
        script.remove();
        if (text) resolve(text);
        else reject();
      };
      document.head.append(script);
    })
      .then(unpacked)
      .catch(() => Promise.reject(new Error(`${name}.js is missing or damaged`)));
  }

  /** What the disc that is in the drive now says of itself. If that is another index, the shards are read anew. */
  async function contents() {
    const found = await load("contents");
    if (found.version !== version) [version, loaded] = [found.version, new Map()];
    return found;
  }

  /** A shard is kept once it is read, but a failure is not: the disc may only have been out. */
  function shard(name) {
    const kept = loaded;
    if (!kept.has(name)) {
      kept.set(name, load(name));
      kept.get(name).catch(() => kept.delete(name));
    }
    return kept.get(name);
  }

  /** Reads what `digits` in shards.py wrote. */
  function numbers(digits) {
    const found = [];
    for (let at = 0, value = 0, scale = 1; at < digits.length; at++) {
      const digit = digits.charCodeAt(at) - 35;
      value += (digit % 45) * scale;
      scale *= 45;
      if (digit < 45) {
        found.push(value);
        [value, scale] = [0, 1];
      }
    }
    return found;
  }

  /** Reads what `gaps` in shards.py wrote. */
  function ascending(digits) {
    let sum = 0;
    return numbers(digits).map((gap) => (sum += gap));
  }

  return { contents, shard, numbers, ascending, receive: (text) => received.set(document.currentScript, text) };
})();
