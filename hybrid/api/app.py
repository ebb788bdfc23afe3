"""The routes."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from hybrid.api.gate import Gate
from hybrid.api.predict import Json, answer, unavailable
from hybrid.api.schemas import About, Problem, Query, Results
from hybrid.api.service import Service

PAGE = Path(__file__).parent / "page"
_PAGE_POLICY = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}
_REFUSALS = {
    400: "The body cannot be decoded",
    401: "The key is missing or wrong",
    413: "The request is too large",
    422: "A field is wrong, and `detail` names it",
    429: "The queue is full; see Retry-After",
    503: "The models are down, or the server is stopping; see Retry-After",
}


def _documented(*codes: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": Problem, "description": _REFUSALS[code]} for code in codes}


def _described(fault: dict[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"body: this is not valid JSON, at character {fault['loc'][-1]}."
    if len(fault["loc"]) == 1 and fault["type"] != "string_unicode":
        return "body: send a JSON object with `texts`, as Content-Type: application/json."
    return f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg'].removeprefix('Value error, ')}."


def create_app(service: Service, key: str | None = None) -> FastAPI:
    app = FastAPIOffline(
        title="hybrid",
        summary="Opinions from customer reviews.",
        version=version("hybrid-absa"),
        redoc_url=None,  # it fetches its logo from a CDN
    )
    app.add_middleware(Gate, key=key, metrics=service.metrics)
    app.mount("/page", StaticFiles(directory=PAGE))
    # The gate checks the key. This declares it, which gives the docs their Authorize button.
    keyed = [Depends(HTTPBearer(auto_error=False))] if key else []

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return Json({"detail": " ".join(map(_described, error.errors()[:5]))}, 422)

    @app.post("/v1/predict", response_model=Results, responses=_documented(*_REFUSALS), dependencies=keyed)
    async def predict(query: Query, request: Request) -> Response:
        """One record for each text, in order. A text that cannot be read fails alone, in its record."""
        return await answer(service, query, request)

    @app.get("/v1/system", responses=_documented(401), dependencies=keyed)
    async def about() -> About:
        """What this system can be asked."""
        system = service.system
        return About(
            languages=system.router.languages,
            domains=system.router.domains,
            tasks=system.tasks,
            default_task=system.task,
            research_only=system.manifest.research_only,
        )

    @app.get("/healthz")
    async def alive() -> dict[str, str]:
        """200 for as long as the process answers, whatever the state of its models."""
        return {"status": "alive"}

    @app.get("/readyz", responses=_documented(503))
    def ready() -> dict[str, str]:
        """200 once the models are loaded and checked, and while the language model is up."""
        if reason := service.why_not_ready():
            raise unavailable(reason)
        return {"status": "ready"}

    @app.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(PAGE / "index.html", headers=_PAGE_POLICY)

    return app
