"""Work that takes too long for one request. Each task is a process that runs `service.worker`."""

import json
import secrets
import subprocess
import threading
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from pydantic import TypeAdapter
from starlette.exceptions import HTTPException

from w3mirpy.base import platform
from w3mirpy.jobs.control import python_command
from w3mirpy.service.errors import Problem
from w3mirpy.service.runs import child_environment
from w3mirpy.service.work import Result, TaskKind

_MOST_RUNNING = 6
_MOST_KEPT = 100
_RESULT: TypeAdapter[Result] = TypeAdapter(Result)


class TaskState(StrEnum):
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()


@dataclass
class Task:
    """Ask for it again until its state is no longer `running`. `total` is 0 if it is not known."""

    id: str
    kind: TaskKind
    mirror: str | None
    state: TaskState = TaskState.RUNNING
    step: str = ""
    done: int = 0
    total: int = 0
    result: Result | None = None
    errors: list[Problem] = field(default_factory=list)


class Tasks:
    """The tasks of this service, which end with it. Safe to share between threads."""

    def __init__(self) -> None:
        self._tasks: dict[str, Task] = {}
        self._workers: dict[str, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()

    def start(self, kind: TaskKind, mirror: str | None, **arguments: object) -> Task:
        """Starts a task with the arguments of its function in `service.work`. Raises HTTPException if it must wait."""
        with self._lock:
            if mirror and self._running(kind, mirror):
                raise HTTPException(409, f"a task of the kind '{kind}' is running for {mirror} already")
            if len(self._workers) >= _MOST_RUNNING:
                raise HTTPException(429, f"{_MOST_RUNNING} tasks are running; wait for one, or stop one")
            ended = [each for each in self._tasks if each not in self._workers]
            for forgotten in ended[:-_MOST_KEPT]:
                del self._tasks[forgotten]
            task = Task(secrets.token_hex(8), kind, mirror)
            pipe = subprocess.PIPE
            command = python_command("w3mirpy.service.worker")
            apart = platform.apart(outlives_terminal=True)
            worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=child_environment(), **apart)
            assert worker.stdin
            worker.stdin.write(json.dumps([kind, arguments]).encode() + b"\n")
            worker.stdin.flush()
            self._tasks[task.id], self._workers[task.id] = task, worker
        threading.Thread(target=self._listen, args=(task, worker), daemon=True).start()
        return task

    def _running(self, kind: TaskKind, mirror: str) -> Task | None:
        running = (task for task in self._tasks.values() if task.state is TaskState.RUNNING)
        return next((task for task in running if (task.kind, task.mirror) == (kind, mirror)), None)

    def running(self, kind: TaskKind, mirror: str) -> Task | None:
        with self._lock:
            return self._running(kind, mirror)

    def of_mirror(self, mirror: str) -> list[Task]:
        with self._lock:
            return [task for task in self._tasks.values() if task.mirror == mirror]

    def get(self, task_id: str) -> Task:
        """Raises HTTPException if there is no such task."""
        if not (task := self._tasks.get(task_id)):
            raise HTTPException(404, "there is no such task; tasks end with the service that started them")
        return task

    def cancel(self, task: Task) -> None:
        """Does nothing if the task has ended."""
        with self._lock:
            if worker := self._workers.pop(task.id, None):
                task.state = TaskState.CANCELLED
                assert worker.stdin
                worker.stdin.close()

    def _listen(self, task: Task, worker: subprocess.Popen[bytes]) -> None:
        assert worker.stdout
        news: dict[str, Any] = {}
        for line in worker.stdout:
            news = json.loads(line) if line.endswith(b"\n") else {}
            if "step" in news:
                task.step, task.done, task.total = news["step"], news["done"], news["total"]
        worker.wait()
        with self._lock, worker:
            if not self._workers.pop(task.id, None):
                return
            if "result" in news:
                task.result, task.state = _RESULT.validate_python(news["result"]), TaskState.DONE
            else:
                causes = news.get("errors", [f"the task ended unexpectedly, with the exit code {worker.returncode}"])
                task.errors, task.state = [Problem(cause) for cause in causes], TaskState.FAILED
