// Follows a task of the service: a forecast, a search index, an export or a verification.

import { ApiError, call, get, sleep } from "./api.js";
import { fill, h, setText } from "./dom.js";
import { action, setProgress } from "./parts.js";

export function cancel(task) {
  return call("DELETE", `/tasks/${task.id}`);
}

/** Shows the task's progress in `place`, and returns its result. That is null if it was cancelled or `signal` aborts. */
export async function follow(task, place, signal) {
  const step = h("p.grow", {}, "Starting…");
  const bar = h("progress", { "aria-label": "Progress" });
  const view = h("div.stack.tight", {}, h("div.row", {}, step, action("Stop", () => cancel(task), ".small")), bar);
  fill(place, view);
  try {
    while (task.state === "running" && !signal.aborted) {
      await sleep(0.3);
      task = await get(`/tasks/${task.id}`);
      if (task.step) setText(step, `${task.step}…`);
      setProgress(bar, task.done, task.total);
    }
  } finally {
    view.remove();
  }
  if (signal.aborted) return null;
  if (task.state === "failed") throw new ApiError(409, task.errors);
  return task.result;
}
