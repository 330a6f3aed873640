"""A client of the driver API that outlives the application's master. It knows nothing of Dask."""

import asyncio
import json
import subprocess
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import grpc

# Compiles the API on import, so that there are no stubs to generate.
sys.path.append(str(Path(__file__).resolve().parents[2] / "proto"))
api, services = grpc.protos_and_services("yarnmaster/v1/driver.proto")

MASTER_IS_GONE = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)
RETRY_SECONDS = 0.5


async def yarnmaster(*arguments: str) -> str:
    command = ["yarnmaster", *arguments]
    process = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)
    output, _ = await process.communicate()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return output.decode().strip()


class Application:
    """Keep `watch` running: it finds each master, and shows it that the driver is alive."""

    def __init__(self, application_id: str, private_folder: Path) -> None:
        self.id = application_id
        self._endpoint_file = private_folder / "endpoint.json"
        self._master: Any = None
        self._connected = asyncio.Event()

    async def watch(self) -> AsyncIterator[Any]:
        """Yields a snapshot and then events, for one attempt after another."""
        while True:
            async with await self._open_channel() as channel:
                self._master = services.DriverServiceStub(channel)
                self._connected.set()
                try:
                    request = api.WatchExecutorsRequest()
                    async for event in self._master.WatchExecutors(request):
                        yield event
                except grpc.aio.AioRpcError as error:
                    if error.code() not in MASTER_IS_GONE:
                        raise
                self._connected.clear()
                # Closing would otherwise cancel the calls that are under way.
                await channel.close(grace=60)

    async def call(self, method: str, request: Any) -> Any:
        """Repeats the call until a master answers, which is safe for every call of the API."""
        while True:
            await self._connected.wait()
            try:
                return await getattr(self._master, method)(request, timeout=30)
            except grpc.aio.AioRpcError as error:
                if error.code() not in MASTER_IS_GONE:
                    raise
            await asyncio.sleep(RETRY_SECONDS)

    async def _open_channel(self) -> grpc.aio.Channel:
        # Waits until a master answers, and fails if the application has ended.
        await yarnmaster("endpoint", self.id, str(self._endpoint_file))
        endpoint = json.loads(self._endpoint_file.read_text())
        credentials = grpc.composite_channel_credentials(
            grpc.ssl_channel_credentials(endpoint["root_certificate"].encode()),
            grpc.access_token_call_credentials(endpoint["secret"]),
        )
        options = [
            ("grpc.ssl_target_name_override", endpoint["server_name"]),
            # A master whose node is lost closes no connection.
            ("grpc.keepalive_time_ms", 30_000),
        ]
        return grpc.aio.secure_channel(endpoint["address"], credentials, options)
