"""Starts, follows and stops tasks."""

from pathlib import Path

from fastapi import APIRouter, HTTPException

from w3mirpy.config import values
from w3mirpy.jobs.configs import check_config
from w3mirpy.jobs.init import first_config
from w3mirpy.jobs.status import inspect
from w3mirpy.jobs.status_model import State
from w3mirpy.service.context import Folder, Service
from w3mirpy.service.routes.mirrors import Plan
from w3mirpy.service.tasks import Task
from w3mirpy.service.work import TaskKind

router = APIRouter(tags=["tasks"])


def check_at_rest(folder: Path) -> None:
    """Files that a run is replacing would pass for damaged ones."""
    if inspect(folder).status.state is State.RUNNING:
        raise HTTPException(409, f"{folder.name} is being updated; wait for that to end, or pause it")


@router.post("/forecasts", status_code=202)
def start_forecast(plan: Plan, service: Service) -> Task:
    """Looks at a site for a short while, as `w3mir -n` does, to say what a new mirror of it would hold."""
    config = first_config(values.typed_url(plan.url), plan.lines)
    check_config(service.shelf.path, config)
    return service.tasks.start(TaskKind.FORECAST, None, config=config)


@router.post("/mirrors/{name}/index", status_code=202)
def start_index(folder: Folder, service: Service) -> Task:
    """Brings the index for `search` up to date. If that is being done already, this is that task."""
    running = service.tasks.running(TaskKind.INDEX, folder.name)
    return running or service.tasks.start(TaskKind.INDEX, folder.name, folder=str(folder))


@router.post("/mirrors/{name}/verify", status_code=202)
def start_verify(folder: Folder, service: Service) -> Task:
    """Checks the mirror as `w3mir verify` does. 409 while it is running."""
    check_at_rest(folder)
    return service.tasks.start(TaskKind.VERIFY, folder.name, folder=str(folder))


@router.get("/mirrors/{name}/tasks")
def list_tasks(folder: Folder, service: Service) -> list[Task]:
    """The mirror's recent tasks, oldest first."""
    return service.tasks.of_mirror(folder.name)


@router.get("/tasks/{task_id}")
def get_task(task_id: str, service: Service) -> Task:
    """The task's progress, and in the end its result or its errors."""
    return service.tasks.get(task_id)


@router.delete("/tasks/{task_id}")
def cancel_task(task_id: str, service: Service) -> Task:
    """Stops the task, if it is running."""
    task = service.tasks.get(task_id)
    service.tasks.cancel(task)
    return task
