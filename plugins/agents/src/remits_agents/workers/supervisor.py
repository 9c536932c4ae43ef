"""Claims tickets and starts a worker for each. `agent serve` and the service are both this."""

import secrets
import sys
import threading
import time
import zlib
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from remits_agents.launchers import Launcher, Turn, choose_launcher, without_agent
from remits_agents.workers import briefing
from remits_agents.workers.briefing import Brief
from remits_agents.workers.clones import Clones
from remits_agents.workers.expiry import expire_clones
from remits_agents.workers.folder import FOLDER, HANDED_IN, LAST_RUN, LAUNCH, RUN, WorkerFolder
from remits_agents.workers.handover import hand_in_late, last_report, prepare_clone
from remits_agents.workers.recollection import recalled_for
from remits_agents.workers.tmux import Tmux
from remits_cli import EMBEDDED, App, Checkout, Exit, RemitsError
from remits_cli.hosting import SESSIONS, detach
from remits_cli.text import clip
from remits_cli.token_store import Session
from remits_tickets.contract import TicketDetail, WorkOrder
from remits_tickets.contract.agents import (
    NEXT_WORK,
    RELEASE,
    WORKER_REPORT,
    AgentReport,
    Assignment,
    Mode,
    Registration,
    WorkerReport,
    WorkerRights,
    WorkRequest,
)

CHORES_SECONDS = 600
LAND_AGAIN_SECONDS = 60
_PRIVATE = SESSIONS, "platform", "service", "service-state.json"

Log = Callable[[str], None]


class TicketSource:
    """One account and data mode that is served, and the repository that its workers clone."""

    def __init__(self, app: App, checkout: Checkout, *, host: str, account_id: int, data_mode: str, actor: str) -> None:
        self.place = {"host": host, "account_id": account_id, "data_mode": data_mode}
        self.app = app.elsewhere(app.home.root, host=host, account_id=account_id, data_mode=data_mode, actor=actor)
        self.account_id, self.checkout, self.clones = account_id, checkout, Clones(app, checkout)
        self.run_id = secrets.token_hex(8)
        """For the next claim. It stays until one is answered, so an answer that was lost is asked for again."""
        self.load = 0
        self.problem: RemitsError | None = None
        self.failed_start: str | None = None
        """Why its last worker could not start."""
        self.landing: threading.Thread | None = None
        self.landing_failed_at: dict[int, float] = {}
        self.prepare_clone()

    def prepare_clone(self) -> None:
        threading.Thread(target=self.clones.prepare, daemon=True).start()


@dataclass
class Supervisor:
    app: App
    registration: Registration
    rights: WorkerRights
    log: Log
    tmux: Tmux | None = None
    keeps_house: bool = True
    """Whether it removes finished clones, and reports on this machine."""
    started: int = 0
    _chores_at: float = field(default=0, init=False)
    _reporting: threading.Thread | None = field(default=None, init=False)

    def tick(self, sources: Collection[TicketSource], launcher: tuple[str, Launcher] | None) -> int:
        """Report the dead, send heartbeats, and fill what room there is. Returns how many tickets are being worked."""
        self._reap()

        def room() -> bool:
            return sum(each.load for each in sources) < self.registration.max_concurrent

        pending = [*sources]
        while pending:
            source, had_room = pending.pop(0), room()
            try:
                if self._claim(source, launcher if had_room else None):
                    pending.append(source)
                elif room() and not had_room:  # A worker has ended, so those who were passed over get their turn.
                    pending += [each for each in sources if each not in pending]
            except RemitsError as error:
                if str(source.problem) != error.message:
                    self.log(f"account {source.account_id}: {error.code}: {error.message}")
                source.problem = error
        if self.keeps_house and sources and time.time() - self._chores_at > CHORES_SECONDS:
            self._start_chores([each for each in sources if not each.problem])
        return sum(source.load + bool(source.landing) for source in sources)

    def leave(self, sources: Iterable[TicketSource]) -> None:
        """Take no more tickets. Running workers finish by themselves."""
        if self._reporting:
            self._reporting.join()
        for source in sources:
            with suppress(RemitsError):
                source.app.client.call(RELEASE, AgentReport())

    def folder_of(self, source: TicketSource, ticket_id: int) -> WorkerFolder:
        world = source.app.world
        is_embedded, address = world.host == EMBEDDED, str(world.base_url).encode()
        platform = self.app.embedded.last_seen()["id"] if is_embedded else f"{zlib.crc32(address):08x}"
        return WorkerFolder(self.app.home.root / FOLDER / f"{platform[:8]}-ticket-{ticket_id}")

    def _start_chores(self, sources: Collection[TicketSource]) -> None:
        def report() -> None:
            for source in sources if "fleet report" in self.app.plugins.commands else ():
                source.app.invoke(["fleet", "report"], cwd=source.checkout.root)

        self._chores_at, self._reporting = time.time(), threading.Thread(target=report, daemon=True)
        self._reporting.start()
        threading.Thread(target=expire_clones, args=(self.app, self.log), daemon=True).start()

    def _claim(self, source: TicketSource, launcher: tuple[str, Launcher] | None) -> bool:
        registration = self.registration.model_copy(update={"checkout": str(source.checkout.root)})
        request, asked_at = (
            WorkRequest(run_id=source.run_id, registration=registration, rights=self.rights, take=bool(launcher)),
            time.time(),
        )
        if source.landing and not source.landing.is_alive():
            source.landing = None
        work = source.app.client.call(NEXT_WORK, request)
        if work.agent.problem not in (None, source.failed_start):
            self.log(f"a worker could not start, so tickets wait a while: {work.agent.problem}")
        source.load, source.problem, source.failed_start = len(work.agent.tickets), None, work.agent.problem
        self._land_next(source, work.landings)
        if work.ticket is None or launcher is None:
            return False
        source.run_id = secrets.token_hex(8)
        self.log(f"ticket {work.ticket_id} received for account {source.account_id}")
        try:
            self._start(source, work, request.run_id, asked_at, *launcher)
        except (RemitsError, OSError) as error:
            self.log(f"ticket {work.ticket_id} did not start: {error}")
            details = clip(str(error).replace("\0", ""), 2000).strip() or None
            ended = {"ended": "its clone could not be made ready", "details": details, "failed_early": True}
            report = WorkerReport.model_validate({"ticket_id": work.ticket_id, "run_id": request.run_id} | ended)
            source.app.client.call(WORKER_REPORT, report)
            return True
        self.started += 1
        return True

    def _land_next(self, source: TicketSource, due: Iterable[int]) -> None:
        """One at a time, as the user. A supervisor that only investigates lands nothing."""
        ready = (each for each in due if time.time() - source.landing_failed_at.get(each, 0) > LAND_AGAIN_SECONDS)
        if source.landing or self.rights.mode is not Mode.EDIT or (ticket_id := next(ready, None)) is None:
            return

        def land() -> None:
            done = source.app.invoke(["ticket", "land", "--ticket", ticket_id], cwd=source.checkout.root)
            said = done.error.message if done.error else f"its change is {done.result['change']['state']}"
            self.log(f"ticket {ticket_id}: {said}")
            if done.error and done.error.code != "CHANGE_SENT_BACK":
                source.landing_failed_at[ticket_id] = time.time()

        source.landing = threading.Thread(target=land, daemon=True)
        source.landing.start()

    def _start(
        self, source: TicketSource, work: Assignment, run_id: str, claimed_at: float, agent: str, launcher: Launcher
    ) -> None:
        ticket, world = work.ticket, source.app.world
        assert ticket and work.token and world.base_url  # noqa: PT018
        folder, rights = self.folder_of(source, ticket.ticket_id), self.rights.under(ticket.work_order)
        name, order = f"{FOLDER}/{folder.path.name}", ticket.work_order or WorkOrder()
        with self.app.home.lock(name):
            self.app.home.prepare(f"{name}/state/{SESSIONS}")
            folder.path.touch()  # So that it does not expire now.
        brief = prepare_clone(source.app, source.clones, folder, ticket)
        agent, launcher, model = self._choose_agent(ticket, brief, agent, launcher)
        resumed = folder.read(folder.conversation).get(agent)
        session = Session(
            world.base_url,
            world.base_url,
            source.account_id,
            ticket.data_mode,
            work.token,
            descendants=(ticket.account_id,),
        )
        env = briefing.environment(
            self.app.env,
            ticket,
            rights,
            account_id=source.account_id,
            state=folder.state,
            base_url=world.base_url,
            run_id=run_id,
        )
        turn = Turn(rights.mode, resumed, folder.state, env, folder.clone, source.clones.local_remote)
        private = [path for name in _PRIVATE if (path := self.app.home.root / name).exists()]
        line = launcher(turn._replace(may_push=rights.prod_write, private=private, model=model, dollars=order.dollars))
        edits = rights.mode is Mode.EDIT
        run = {"runId": run_id, "ticketId": ticket.ticket_id, "agent": agent, "place": source.place}
        run |= {"edits": edits, "runs": ticket.runs, "subfolder": source.clones.subfolder}
        launch = run | {
            "cwd": str(folder.clone / source.clones.subfolder),
            "report": line.report,
            "resumed": bool(resumed),
            "argv": line.argv,
            "env": env,
            "claimedAt": claimed_at,
            "claimSeconds": work.claim_seconds,
            "seconds": order.seconds,
        }
        prompt = partial(briefing.prompt, ticket, rights, resumed=bool(resumed), commands=self.app.plugins.commands)
        with self.app.home.lock(name):
            if edits:
                (folder.path / HANDED_IN).unlink(missing_ok=True)
            for file, content in {SESSIONS: {session.key: session.to_json()}, **line.files}.items():
                folder.write(folder.state / file, content)
            folder.write(folder.prompt, prompt(brief))
            folder.write(
                LAUNCH, launch | {"conversation": line.conversation, "conversationPattern": line.conversation_pattern}
            )
            folder.write(RUN, run)
        with folder.holding_prompt():  # The search takes less time than the monitor needs to start.
            where = self._spawn(folder, ticket.ticket_id, run_id)
            if hits := not resumed and recalled_for(source.app, ticket, work.token):
                folder.write(folder.prompt, prompt(brief.model_copy(update={"hits": hits})))
        self.log(
            f"ticket {ticket.ticket_id} {'resumed' if resumed else 'started'} with {agent} {where}, in {folder.clone}"
        )
        source.prepare_clone()

    def _choose_agent(
        self, ticket: TicketDetail, brief: Brief, agent: str, launcher: Launcher
    ) -> tuple[str, Launcher, str | None]:
        """The work order's, else the role's, else the supervisor's. A role's model is not given to another's agent."""
        order, role = ticket.work_order or WorkOrder(), brief.role
        if order.only_merges and not brief.conflicts:
            return "git", without_agent, None
        if (wanted := order.tool or (role.agent if role else None)) not in (None, agent):
            agent, launcher = choose_launcher(self.app, wanted)
        return agent, launcher, role.model if role and role.agent in (None, agent) else None

    def _spawn(self, folder: WorkerFolder, ticket_id: int, run_id: str) -> str:
        argv = [sys.executable, "-P", "-m", "remits_agents.workers.monitor", str(folder.path)]
        if self.tmux and self.tmux.available:
            try:
                return f"in pane {self.tmux.open_pane(argv, title=f'ticket {ticket_id}', run_id=run_id)}"
            except OSError as error:
                self.log(str(error))
        detach(argv, self.app.env, folder.path)
        return "headless"

    def _reap(self) -> None:
        """A monitor reports its own end. This covers one that was killed, and changes nothing where it was not."""
        for file in self.app.home.root.glob(f"{FOLDER}/*/{RUN}"):
            folder = WorkerFolder(file.parent)
            with self.app.home.lock(f"{FOLDER}/{folder.path.name}"):
                if (run := folder.read(RUN)) and not folder.is_alive:
                    (folder.path / LAUNCH).unlink(missing_ok=True)
                    folder.end_agent()
                    if self._report_death(folder, run):
                        file.replace(folder.path / LAST_RUN)
                        self.log(f"ticket {run['ticketId']}: its worker has ended")

    def _report_death(self, folder: WorkerFolder, run: dict[str, Any]) -> bool:
        """False if the platform has yet to hear of it."""
        app = self.app.elsewhere(self.app.home.root, **run["place"])
        try:
            hand_in_late(app, folder, run)
        except RemitsError as error:
            if error.exit_code is Exit.UNAVAILABLE:
                return False
            self.log(f"ticket {run['ticketId']}: its work is only in {folder.clone}: {error.message}")
        report = last_report(folder, run["ticketId"], run["runId"], "the worker was killed")
        try:
            app.client.call(WORKER_REPORT, report.model_copy(update={"handed_in": (folder.path / HANDED_IN).exists()}))
        except RemitsError as error:
            return error.exit_code is not Exit.UNAVAILABLE
        return True
