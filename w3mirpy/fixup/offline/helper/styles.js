// The URLs that scripts put into styles. Observers run before the browser draws, so the wrong one is not asked for.

function mapStyles(addresses) {
  const URLS = /url\(\s*(?:"([^"\\]*)"|'([^'\\]*)'|([^\s"'()\\]+))\s*\)/gi;

  function mapped(css) {
    return css.replace(URLS, (whole, double, single, bare) => {
      const reference = double ?? single ?? bare;
      const found = !/^(#|data:|$)/.test(reference) && addresses.resolve(reference, { written: true });
      if (!found?.file) return whole;
      const target = addresses.target(found);
      return decoded(parsed(reference, location.href).href) === decoded(target) ? whole : `url("${target}")`;
    });
  }

  function fix(element) {
    const own = element.getAttribute("style") ?? "";
    if (mapped(own) !== own) element.setAttribute("style", mapped(own));
    for (const text of element.tagName === "STYLE" ? element.childNodes : []) {
      if (text instanceof Text && mapped(text.data) !== text.data) text.data = mapped(text.data);
    }
  }
  const fixBelow = (node) => node.querySelectorAll('style, [style*="url(" i]').forEach(fix);

  const observer = new MutationObserver((changes) => {
    for (const { target, addedNodes } of changes) {
      if (target instanceof Element) fix(target);
      for (const node of addedNodes) {
        if (!(node instanceof Element)) continue;
        fix(node);
        fixBelow(node);
      }
    }
  });
  observer.observe(document, { subtree: true, attributeFilter: ["style"] });
  whenParsed(() => {
    observer.observe(document, { subtree: true, attributeFilter: ["style"], childList: true });
    fixBelow(document);
  });

  window.FontFace = class extends FontFace {
    constructor(family, source, ...rest) {
      super(family, typeof source === "string" ? mapped(source) : source, ...rest);
    }
  };

  const { insertRule } = CSSStyleSheet.prototype;
  CSSStyleSheet.prototype.insertRule = function (rule, ...rest) {
    return insertRule.call(this, this.href ? rule : mapped(String(rule)), ...rest);
  };
}
