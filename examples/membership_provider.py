"""A membership provider for `opfuzz membership --exec`, with its tables in memory.

    opfuzz membership --exec 'python3 examples/membership_provider.py'

Put your store behind the methods of `Table`. Each request is a task of its own, so calls overlap
wherever one awaits.
"""

import asyncio
import json
import sys
import uuid
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Cluster:
    version: Json = field(default_factory=lambda: {"number": 0, "tag": uuid.uuid4().hex})
    entries: dict[str, Json] = field(default_factory=dict)


clusters: dict[str, Cluster] = {}


def sortable(time: str) -> tuple[str, str]:
    """Times have up to nine decimals, which is more than `datetime` keeps."""
    seconds, _, fraction = time.removesuffix("Z").partition(".")
    return seconds, fraction.ljust(9, "0")


class Table:
    """One handle. Its methods and their arguments are named as the requests are."""

    def __init__(self, cluster: str) -> None:
        self.id = cluster

    async def initialize(self, create_version: bool) -> None:
        if create_version:
            clusters.setdefault(self.id, Cluster())

    async def read_all(self) -> Json:
        cluster = clusters[self.id]
        return {"version": cluster.version, "rows": [{"entry": e} for e in cluster.entries.values()]}

    async def read_row(self, address: str) -> Json:
        cluster = clusters[self.id]
        entry = cluster.entries.get(address)
        return {"version": cluster.version, "rows": [{"entry": entry}] if entry else []}

    async def insert_row(self, entry: Json, version: Json) -> bool:
        return await self.write(entry, version, present=False)

    async def update_row(self, entry: Json, row_tag: str, version: Json) -> bool:
        return await self.write(entry, version, present=True)

    async def write(self, entry: Json, version: Json, present: bool) -> bool:
        cluster = clusters[self.id]
        if version["tag"] != cluster.version["tag"]:
            return False
        if (entry["address"] in cluster.entries) != present:
            return False
        # An await here would be a race: another write could pass the same checks.
        cluster.entries[entry["address"]] = entry
        cluster.version = {"number": version["number"], "tag": uuid.uuid4().hex}
        return True

    async def heartbeat(self, address: str, time: str) -> None:
        clusters[self.id].entries[address]["heartbeat"] = time

    async def cleanup(self, cutoff: str) -> None:
        entries = clusters[self.id].entries
        for address, entry in list(entries.items()):
            times = [entry["start_time"], entry["heartbeat"], *(v["time"] for v in entry["votes"])]
            if entry["status"] == "dead" and max(map(sortable, times)) < sortable(cutoff):
                del entries[address]

    async def delete_cluster(self, cluster: str) -> None:
        clusters.pop(cluster, None)


tables: dict[int, Table] = {}


async def answer(request: Json) -> None:
    request_id, call = request.pop("id"), request.pop("call")
    reply = {"id": request_id}
    try:
        if call == "connect":
            tables[request_id] = Table(request["cluster"])
        elif call == "close":
            del tables[request["handle"]]
        elif call == "is_deleted":
            reply["result"] = request["cluster"] not in clusters
        else:
            reply["result"] = await getattr(tables[request.pop("handle")], call)(**request)
    except OSError as error:
        reply |= {"error": "infrastructure", "message": str(error)}
    except Exception as error:  # noqa: BLE001 - any other is the store's fault, to be reported
        reply |= {"error": "failed", "message": repr(error)}
    print(json.dumps(reply), flush=True)


async def main() -> None:
    requests = asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(requests)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)
    async with asyncio.TaskGroup() as tasks:
        async for line in requests:
            tasks.create_task(answer(json.loads(line)))


if __name__ == "__main__":
    asyncio.run(main())
