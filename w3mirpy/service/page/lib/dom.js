// Builds elements. Strings become text nodes, never markup, so whatever a site wrote stays text.

/** `name` may have classes, as in "p.faint". Attributes that start with "on" are listeners. */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value === true) element.setAttribute(key, "");
    else if (value !== false && value !== null) element.setAttribute(key, value);
  }
  return fill(element, children);
}

/** Replaces the children. Arrays are flattened, and null is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== null));
  return element;
}

/** Leaves the element alone if it says that already, so that a selection in it survives. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Returns a function that fills `element` with `build(value)`, but only when the value has changed. */
export function whenChanged(element, build) {
  let shown;
  return (value) => {
    const wanted = JSON.stringify(value);
    if (wanted !== shown) fill(element, build(value));
    shown = wanted;
  };
}

/**
 * Returns a function that shows items in `list`. Each keeps its element, and so the keyboard's focus, while its key
 * stays. `build(item)` returns `{element, update}`.
 */
export function keyedList(list, keyOf, build) {
  let rows = new Map();
  return (items) => {
    const kept = new Map(items.map((item) => [keyOf(item), rows.get(keyOf(item)) ?? build(item)]));
    for (const [key, row] of rows) if (!kept.has(key)) row.element.remove();
    rows = kept;
    items.forEach((item, index) => {
      const row = rows.get(keyOf(item));
      row.update(item);
      if (list.children[index] !== row.element) list.insertBefore(row.element, list.children[index] ?? null);
    });
  };
}
