// kiwix-serve before 3.4 lays its bar over the top of a page, and so over a header that is fixed there, with its search.
addEventListener("load", () => {
  const bar = document.getElementById("kiwixtoolbar");
  if (!bar) return;
  const isAtTop = (style) => ["fixed", "sticky"].includes(style.position) && style.top === "0px";
  for (const element of document.body.querySelectorAll("header, nav, aside, div")) {
    if (element !== bar && isAtTop(getComputedStyle(element))) element.style.top = `${bar.offsetHeight}px`;
  }
});
