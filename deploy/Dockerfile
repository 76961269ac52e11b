# From the project's folder: docker build --file deploy/Dockerfile --tag cgplab .
FROM python:3.11-slim
# KubeRay's health probes call wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 cgplab
COPY pyproject.toml constraints.txt README.md LICENSE deploy/requirements.txt /src/
COPY platform /src/platform
COPY workers /src/workers
COPY --chown=cgplab configs /src/configs
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[postgres]' -r /src/requirements.txt \
    && ln -s /src/configs /home/cgplab/configs
ENV RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false
USER 1000
WORKDIR /home/cgplab
CMD ["cgplab", "--help"]
