"""The mirror of the runs in MLflow. It runs in a process of its own, so it can neither slow nor fail an experiment."""
