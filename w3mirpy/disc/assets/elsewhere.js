// A link to another disc gives the file's path after the #. Once that disc is in the drive, the path leads to it.
"use strict";

if (location.hash.length > 1) {
  const path = location.hash.slice(1);
  const link = document.createElement("a");
  link.href = `../${path}`;
  link.textContent = decodeURIComponent(path.split("#")[0]);
  document.getElementById("next").replaceChildren("Then open ", link, " on it.");
}
