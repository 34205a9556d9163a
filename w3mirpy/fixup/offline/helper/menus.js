// Forms that hold only a drop-down list. There is no server to send them to, so the page that it would answer with
// is opened. `data-w3mir-menu` has the form's original address, or is empty if the options are links themselves.

function followMenus(addresses) {
  function destination(form, submitter) {
    const action = form.getAttribute("data-w3mir-menu");
    if (action === null) return null;
    const chosen = form.querySelector("select")?.value;
    if (!action) return /[./]/.test(chosen ?? "") ? chosen : null;
    // The mirror has the address either with the button's field or without.
    const asked = [new FormData(form, submitter), new FormData(form)].map((fields) =>
      Object.assign(new URL(action), { search: new URLSearchParams(fields) }),
    );
    for (const url of asked) {
      const file = addresses.files.exactlyAt(url);
      if (file) return addresses.files.urlOf(file.name);
    }
    return asked[0];
  }

  const { submit } = HTMLFormElement.prototype;
  HTMLFormElement.prototype.submit = function () {
    const target = destination(this, null);
    if (target) open(target, this.getAttribute("target") || "_self");
    else submit.call(this);
  };
  addEventListener("submit", (event) => {
    const target = !event.defaultPrevented && destination(event.target, event.submitter);
    if (!target) return;
    event.preventDefault();
    open(target, event.target.getAttribute("target") || "_self");
  });
}
