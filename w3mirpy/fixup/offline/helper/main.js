// Starts the helper.

/** In a page that is not where the list has it, the page's modules only need to be handed back to the browser. */
function runModulesAsServed() {
  whenParsed(() =>
    runModules(async ({ src, text }) => (src ? { src } : { text: text.replaceAll("w3mir-import:", "") })),
  );
}

function start(tag, list) {
  const files = new Files(new URL("..", tag.src), list);
  const page = files.openedBy(location);
  if (!page) return runModulesAsServed();
  const answers = list.recorded && new Answers(list.recorded);
  const addresses = new Addresses(files, answers, page, tag.dataset.base);
  const guard = pageGuard();
  const helper = (window.__w3mir = { seen: pretendAddress(addresses, guard) });
  const read = copyReader(addresses, helper);
  const link = moduleLinker(helper, {
    read,
    addressOf: (name) => (files.named(name)?.url ?? addresses.base).href,
    importMap: (base) => pageImports(base, addresses.base),
    addImports,
  });
  answerRequests(read);
  answerWorkers(addresses, read);
  mapElements(addresses, read);
  mapStyles(addresses);
  followMenus(addresses);

  const linkElement = async ({ src, text }) =>
    src ? link(addresses.resolve(src).url.href) : link(addresses.base.href, text);
  whenParsed(() => {
    // A script from elsewhere was not rewritten, and may take the file's address for a page that it does not know.
    if (document.querySelector("script[src^=http], script[type=w3mir-module]")) guard.start();
    runModules(async (element) => ({ src: await linkElement(element) }));
  });
  // A module that a script adds to the page fails, and is then run in our way.
  addEventListener(
    "error",
    async (event) => {
      const script = event.target;
      if (!event.isTrusted || script.type !== "module" || !isLocal(parsed(script.src))) return;
      event.stopImmediatePropagation();
      const outcome = await linkElement(script)
        .then((blob) => import(blob))
        .then(
          () => "load",
          () => "error",
        );
      script.dispatchEvent(new Event(outcome));
    },
    true,
  );
}

// Apps that take over the whole document, and scripts that look for the first script, must not find ours.
const tag = document.currentScript;
const list = window.__w3mirFiles;
delete window.__w3mirFiles;
if (list) tag.previousElementSibling.remove();
tag.remove();
if ((location.protocol === "file:" || isWeb(location)) && list?.version === 1) start(tag, list);
else runModulesAsServed();
