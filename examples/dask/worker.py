"""What each executor runs: one Dask worker, named by its executor id."""

import asyncio
import os
import sys

from distributed import Security, Worker


async def work(scheduler: str, key_file: str) -> None:
    security = Security(
        tls_ca_file=key_file, tls_worker_cert=key_file, require_encryption=True
    )
    async with Worker(
        scheduler,
        security=security,
        name=os.environ["YARNMASTER_EXECUTOR_ID"],
        host=os.environ["NM_HOST"],
        nthreads=1,
        local_directory=os.getcwd(),
        # Dask's web pages ask for no key.
        dashboard_address="127.0.0.1:0",
    ) as worker:
        await worker.finished()


if __name__ == "__main__":
    asyncio.run(work(*sys.argv[1:]))
