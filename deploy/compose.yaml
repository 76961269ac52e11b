# PostgreSQL, the MLflow server and the Optuna dashboard, on this machine's loopback only.
#   POSTGRES_PASSWORD=… docker compose --file deploy/compose.yaml up --detach
name: cgplab

x-client: &client
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  depends_on:
    postgres: {condition: service_healthy}
  environment:
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: cgplab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      POSTGRES_DB: optuna
    configs:
      - {source: databases, target: /docker-entrypoint-initdb.d/databases.sql}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cgplab, --dbname=optuna]
      interval: 5s

  mlflow:
    <<: *client
    command: mlflow server --host 0.0.0.0 --workers 2 --backend-store-uri postgresql+psycopg://cgplab@postgres/mlflow
    ports: ["127.0.0.1:5000:5000"]

  # It restarts until the first `cgplab tune` has made the schema.
  optuna-dashboard:
    <<: *client
    command: optuna-dashboard --host 0.0.0.0 postgresql+psycopg://cgplab@postgres/optuna
    ports: ["127.0.0.1:8080:8080"]

# MLflow and Optuna each keep a table called alembic_version, so they cannot share a database.
configs:
  databases:
    content: CREATE DATABASE mlflow;

volumes:
  database:
