"""Serves the list of encounters and each one's page, and takes notes and marks."""

import asyncio
import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import TypeVar

from aiohttp import web

from advisor.airports.clock import local_time
from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError
from advisor.history.database import Database
from advisor.history.encounters.archive import (
    NoSuchEncounter,
    NoteHasChanged,
    Review,
    read_encounter,
    review_encounter,
)
from advisor.history.listing import write_rows_as_csv
from advisor.service.web.encounter_page import offline_page, served_page
from advisor.service.web.list_page import Question, list_page
from advisor.service.web.requests import body_of

_Result = TypeVar("_Result")
# Another site could otherwise lay its own page over this one, and have a click land on a mark.
_NO_FRAMES = {"X-Frame-Options": "SAMEORIGIN"}


class HistoryPages:
    def __init__(self, database: Database, airport: Airport, *, has_scope: bool) -> None:
        self._database = database
        self._airport = airport
        self._has_scope = has_scope
        # It has a thread of its own, so that no number of browsers can keep a tick waiting for one.
        self._worker = ThreadPoolExecutor(1, "history")

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/encounters", self._get_list),
            web.get("/encounters.csv", self._get_table),
            web.get("/encounters/{id}.html", self._get_file),
            web.get("/encounters/{id}", self._get_encounter),
            web.post("/encounters/{id}", self._post_review),
        ]

    async def _get_list(self, request: web.Request) -> web.StreamResponse:
        question = Question(request.query)
        page = await self._ask(
            lambda: list_page(self._database, self._airport, question, has_scope=self._has_scope)
        )
        return _html(page, HTTPStatus.BAD_REQUEST if question.problem(self._airport) else HTTPStatus.OK)

    async def _get_table(self, request: web.Request) -> web.StreamResponse:
        question = Question(request.query)
        if problem := question.problem(self._airport):
            raise web.HTTPBadRequest(text=problem)
        file = io.BytesIO()

        def write() -> None:
            rows = question.selection().rows(self._database, "encounters", self._airport)
            write_rows_as_csv(file, "encounters", rows, self._airport)

        await self._ask(write)
        return _download(file.getvalue(), "encounters.csv", "text/csv")

    async def _get_encounter(self, request: web.Request) -> web.StreamResponse:
        id = request.match_info["id"]
        return _html(await self._ask(lambda: served_page(read_encounter(self._database, id), self._airport)))

    async def _get_file(self, request: web.Request) -> web.StreamResponse:
        stored = await self._ask(lambda: read_encounter(self._database, request.match_info["id"]))
        pseudonyms = "pseudonyms" in request.query
        page = await self._ask(lambda: offline_page(stored, self._airport, pseudonyms=pseudonyms))
        name = (
            f"{local_time(self._airport, stored.row['time']):%Y-%m-%d-%H%M}"
            if pseudonyms
            else stored.row["id"]
        )
        return _download(page.encode(), f"encounter-{name}.html", "text/html")

    async def _post_review(self, request: web.Request) -> web.StreamResponse:
        review = await body_of(request, Review)
        await self._ask(lambda: review_encounter(self._database, request.match_info["id"], review))
        return web.Response(status=HTTPStatus.NO_CONTENT)

    async def _ask(self, work: Callable[[], _Result]) -> _Result:
        """Does work that needs the database, and turns its failure into an answer."""
        try:
            return await asyncio.get_running_loop().run_in_executor(self._worker, work)
        except NoSuchEncounter:
            raise web.HTTPNotFound(text="The history has no such encounter.") from None
        except NoteHasChanged as other_note:
            raise web.HTTPConflict(text=str(other_note)) from None
        except AdvisorError as error:
            raise web.HTTPServiceUnavailable(text=str(error)) from None


def _html(page: str, status: HTTPStatus = HTTPStatus.OK) -> web.Response:
    return web.Response(text=page, status=status, content_type="text/html", headers=_NO_FRAMES)


def _download(body: bytes, name: str, content_type: str) -> web.Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return web.Response(body=body, content_type=content_type, charset="utf-8", headers=headers)
