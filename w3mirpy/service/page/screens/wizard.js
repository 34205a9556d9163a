// A new mirror: an address, what would be copied, and the start.

import { call, mirrorPath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { attempt, card, choice, failure, field, form, select } from "../lib/parts.js";
import { SCHEDULES } from "../lib/states.js";
import { cancel, follow } from "../lib/tasks.js";
import { Plan } from "./plan.js";
import { forecastView, scopeView } from "./plan-view.js";

function startForm(plan) {
  const name = h("input", { required: true, maxlength: 64, value: plan.suggestedName(), spellcheck: "false" });
  const every = select(SCHEDULES);
  const history = choice({ checked: true }, "Keep earlier versions, so that I can see what changed");
  const trouble = h("div");

  async function start() {
    const { url, lines } = plan.request();
    if (every.value) lines.push(`Every: ${every.value}`);
    if (history.control.checked) lines.push("History: on");
    const path = mirrorPath((await call("POST", "/mirrors", { name: name.value.trim(), url, lines })).name);
    // With `Every`, the service may have started it already. The next screen shows how it stands in any case.
    await attempt(() => call("POST", `${path}/start`), () => {});
    location.hash = path;
  }

  const submit = () => attempt(start, (error) => fill(trouble, failure("The mirror was not made", error.errors)));
  return card("Start",
    form(".stack", submit,
      h("div.columns", {}, field("Name", name), field("Update it", every)),
      history, trouble,
      h("div", {}, h("button.primary", {}, "Start copying"))));
}

/** The steps after the address. The size is forecast again whenever the plan changes. */
function planSteps(plan, signal) {
  const scope = scopeView(plan, measure);
  const progress = h("div");
  const forecast = forecastView(plan, measure);
  const trouble = h("div");
  let current = new AbortController();
  signal.addEventListener("abort", () => current.abort());

  async function run(own) {
    const task = await call("POST", "/forecasts", plan.request());
    const result = await follow(task, progress, own);
    if (own.aborted) await cancel(task);
    else forecast.show(result);
  }

  function measure() {
    current.abort();
    current = new AbortController();
    const own = current.signal;
    scope.update();
    forecast.wait();
    fill(trouble);
    attempt(() => run(own), (error) => {
      if (own.aborted) return;
      forecast.show(null);
      const advice = h("p", {}, "Check the address in your browser, correct it above, and look again.");
      fill(trouble, failure("This cannot be copied as it stands", error.errors, advice));
    });
  }

  measure();
  return [scope.element, card("How large it is", forecast.total, progress, trouble, forecast.parts), startForm(plan)];
}

export function wizardScreen(signal) {
  const input = h("input", {
    required: true, autofocus: true, inputmode: "url", spellcheck: "false", autocapitalize: "none",
    placeholder: "https://example.org/docs/",
  });
  const label = field("Address of the website", input, ".grow");
  const steps = h("div.stack");
  let current = new AbortController();
  signal.addEventListener("abort", () => current.abort());

  function look() {
    current.abort();
    current = new AbortController();
    const plan = Plan.of(input.value);
    const wrong = [{ message: "Copy it from your browser’s address bar. It looks like https://example.org/docs/" }];
    fill(steps, plan ? planSteps(plan, current.signal) : failure("That is not a web address", wrong));
  }

  return h("div.stack", {},
    h("a.small", { href: "#/" }, "← All mirrors"),
    h("h1", {}, "New mirror"),
    h("section.card.stack.tight", {},
      form(".row.ends", look, label, h("button.primary", {}, "Look at it")),
      h("p.faint.small", {}, "Nothing is saved yet. You will first see what would be copied, and how large it is.")),
    steps);
}
