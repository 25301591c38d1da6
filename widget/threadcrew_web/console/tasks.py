"""From a run to a task for `threadcrew eval`."""

import asyncio

from fastapi import APIRouter, Response

from threadcrew.crew.crew import Crew
from threadcrew.evaluation.from_runs import Draft, Form, as_zip, chosen_files, draft, given_files


def add_routes(routes: APIRouter, crew: Crew) -> None:
    @routes.get("/tasks/{id}/{run}")
    async def draft_task(id: str, run: int) -> Draft:
        return await asyncio.to_thread(draft, await crew.events(id), run)

    @routes.post("/tasks/{id}/{run}")
    async def download_task(id: str, run: int, body: Form) -> Response:
        files = chosen_files(body, given_files(await crew.events(id), run))
        contents = {file.path: await crew.file(id, file.sha256) for file in files}
        packed = await asyncio.to_thread(as_zip, body, contents)
        return Response(packed, media_type="application/zip")
