"""What a worker answers of itself, without asking Redis or Kafka."""

from msgspec.structs import replace
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from model_store.lease import Lease
from worker.live.heartbeat import HUNG_S
from worker.monitor import prometheus
from worker.monitor.pulse import Pulse
from worker.serve.replies import as_json


def probe(model: str, pulse: Pulse, lease: Lease) -> Starlette:
    async def healthz(_: Request) -> Response:
        """Only a hang fails it: a restart would not bring Kafka or Redis back."""
        state = replace(pulse.state(lease.held), reason=None)  # which may name an address
        return as_json(state, 200 if state.heartbeat_age_s < HUNG_S else 503)

    async def metrics(_: Request) -> Response:
        text = prometheus.of_worker(model, pulse.state(lease.held))
        return Response(text, media_type=prometheus.CONTENT_TYPE)

    return Starlette(routes=[Route("/healthz", healthz), Route("/metrics", metrics)])
