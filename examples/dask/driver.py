"""Counts primes on Dask workers that YARN runs, and that come and go with the load.

Whoever can talk to a Dask scheduler or worker can run code as you. So this driver makes a key for
each run, and Dask takes only connections that have it. Do not drop that on a shared cluster.
"""

import argparse
import asyncio
import logging
import math
import sys
import tempfile
from pathlib import Path
from typing import Any

import dask.bag
from application import Application, api, yarnmaster
from distributed import Client, Scheduler, Security

CHUNKS = 100
REPORT_SECONDS = 0.25

log = logging.getLogger("driver")


def is_prime(number: int) -> bool:
    return number > 1 and all(number % d for d in range(2, math.isqrt(number) + 1))


async def compute(scheduler: Scheduler, security: Security, limit: int) -> None:
    async with Client(
        scheduler.address, security=security, asynchronous=True
    ) as client:
        primes = dask.bag.range(limit, npartitions=CHUNKS).filter(is_prime)
        count = await client.compute(primes.count())
        print(f"There are {count} primes below {limit}", flush=True)
    # Only to show it: with no work left, the master releases the workers.
    while scheduler.workers:
        await asyncio.sleep(REPORT_SECONDS)
    log.info("All workers have gone")


def load_of(scheduler: Scheduler) -> Any:
    workers = scheduler.workers.values()
    assigned = sum(len(worker.processing) for worker in workers)
    running = sum(min(len(worker.processing), worker.nthreads) for worker in workers)
    unassigned = len(scheduler.queued) + len(scheduler.unrunnable)
    return api.ReportLoadRequest(
        pending_tasks=unassigned + assigned - running,
        running_tasks=running,
        idle_executor_ids=[int(w.name) for w in workers if not w.processing],
        caching_executor_ids=[int(w.name) for w in workers if w.has_what],
    )


async def report_load(application: Application, scheduler: Scheduler) -> None:
    while True:
        await application.call("ReportLoad", load_of(scheduler))
        await asyncio.sleep(REPORT_SECONDS)


async def log_events(application: Application) -> None:
    async for event in application.watch():
        match event.WhichOneof("event"):
            case "snapshot":
                ids = [executor.id for executor in event.snapshot.running]
                log.info("Attempt %d has executors %s", event.snapshot.attempt, ids)
            case "total":
                log.info("The master aims for %d executors", event.total)
            case "started":
                log.info("Executor %d is on %s", event.started.id, event.started.host)
            case "ended":
                reason = api.EndReason.Name(event.ended.reason)
                log.info("Executor %d ended: %s", event.ended.executor.id, reason)


async def submit(options: argparse.Namespace, scheduler: str, key_file: Path) -> str:
    worker = Path(__file__).with_name("worker.py")
    return await yarnmaster(
        *("run", "--detach", "--name", "dask-primes", "--outside-driver"),
        *("--dynamic", "--max-executors", options.max_workers, "--idle-timeout", "2s"),
        *("--file", str(worker), "--file", str(key_file), *options.run_flags),
        *("--", options.python, worker.name, scheduler, key_file.name),
    )


async def main(options: argparse.Namespace, private_folder: Path) -> None:
    security = Security.temporary()
    key_file = private_folder / "dask.pem"
    key_file.write_text(security.tls_worker_key + security.tls_worker_cert)
    async with Scheduler(
        host=options.host,
        port=0,
        security=security,
        # Dask's web pages ask for no key.
        dashboard_address="127.0.0.1:0",
    ) as scheduler:
        application_id = await submit(options, scheduler.address, key_file)
        print(application_id, flush=True)
        application = Application(application_id, private_folder)
        tasks = [
            asyncio.create_task(compute(scheduler, security, options.limit)),
            asyncio.create_task(report_load(application, scheduler)),
            asyncio.create_task(log_events(application)),
        ]
        try:
            # Only the computation ever returns, but any of them may fail.
            await next(asyncio.as_completed(tasks))
            success = api.FinishRequest(status=api.FINAL_STATUS_SUCCEEDED)
            await application.call("Finish", success)
        except BaseException:
            await yarnmaster("kill", application_id)
            raise
        finally:
            for task in tasks:
                task.cancel()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", required=True, help="how the nodes reach this host")
    parser.add_argument("--python", default=sys.executable, help="the nodes' Python")
    parser.add_argument("--limit", type=int, default=10_000_000)
    parser.add_argument("--max-workers", default="4")
    parser.add_argument("run_flags", nargs="*", help="after --, for `yarnmaster run`")
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    logging.getLogger("distributed").setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(parser.parse_args(), Path(folder)))
