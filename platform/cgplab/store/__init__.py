"""What a workspace holds: Parquet, which is the record of truth, and its mirror in MLflow."""
