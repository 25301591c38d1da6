"""The files that a schedule gives to each of its runs. Listing schedules never reads them."""

import asyncio
from collections.abc import Mapping

from pydantic import ConfigDict

from threadcrew.errors import NotFound, TooLarge
from threadcrew.store.codec import decode, encode
from threadcrew.store.records import Record, Records, keep
from threadcrew.teams.people import Person
from threadcrew.values import Value

KIND = "schedule.files"
MAX_BYTES = 10 * 2**20


class ScheduleFiles(Value):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    contents: dict[str, bytes]


async def keep_files(
    records: Records, schedule: str, files: Mapping[str, bytes], owner: Person
) -> None:
    if sum(map(len, files.values())) > MAX_BYTES:
        raise TooLarge(
            f"A schedule keeps up to {MAX_BYTES // 2**20} MB of files. For more, have the work "
            "query a database."
        )
    value = await asyncio.to_thread(encode, ScheduleFiles(contents=dict(files)))
    await keep(records, Record(kind=KIND, name=schedule, value=value, person=owner.id))


async def kept_files(records: Records, schedule: str) -> dict[str, bytes]:
    if record := await records.get(KIND, schedule):
        return (await asyncio.to_thread(decode, ScheduleFiles, record.value)).contents
    raise NotFound("Its files are gone. Remove the schedule, and add it again.")


async def delete_files(records: Records, schedule: str) -> None:
    await records.delete(KIND, schedule)
