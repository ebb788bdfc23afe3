# From the repository's root: docker build -f docs/deploy/Dockerfile -t hybrid .
FROM python:3.12-slim
ARG EXTRAS=vllm

# vLLM compiles kernels when it starts.
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
RUN --mount=target=/source pip install --no-cache-dir "/source${EXTRAS:+[$EXTRAS]}"
RUN useradd --create-home hybrid
USER hybrid

ENV HYBRID_SYSTEM=/system HF_HUB_OFFLINE=1
EXPOSE 8000
HEALTHCHECK --start-period=30m \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["hybrid"]
CMD ["serve", "--host", "0.0.0.0"]
