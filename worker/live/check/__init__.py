"""`run --check`: what a worker would meet, found without writing anything."""

from model_store.errors import StoreError
from model_store.redis_store import RedisStore
from producers.cluster import Cluster
from producers.errors import InputError
from producers.site.reader import Reader
from worker.live.check.access import check_access
from worker.live.check.findings import Findings
from worker.live.check.samples import check_messages, latest_records
from worker.live.job import Job
from worker.settings import Settings


def check_job(cluster: Cluster, store: RedisStore, job: Job) -> Findings:
    """One problem does not hide the next."""
    findings, settings, is_new = Findings(), job.choices.settle(), False
    try:
        store.check_server()
        header = store.header()
        settings = job.choices.settle(Settings.decode(header.settings) if header else None)
        is_new = header is None
        state = "goes on" if header else "will be new"
        findings.notes.append(f"{store.description} {state}, on the scale {settings.scale}")
    except (StoreError, InputError) as error:
        findings.problems.append(str(error))
    try:
        with cluster.admin() as admin, cluster.explaining():
            job, readable = check_access(admin, job, is_new, findings)
            records = latest_records(cluster, admin, readable)
        check_messages(records, Reader(job.site, job.topics, settings.scale), findings)
    except InputError as error:
        findings.problems.append(str(error))
    return findings
