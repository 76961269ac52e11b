"""What `ray submit` runs on a cluster's head:

    ray submit deploy/ssh.yaml deploy/submit.py -- run configs/quickstart.yaml

Ray copies this one file. The cluster file's `file_mounts` bring the project, with its configs and data, to ~/cgplab.
"""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    project = Path.home() / "cgplab"
    if not project.is_dir():
        sys.exit(f"{project} is missing: run `ray up` with a cluster file from deploy/, from the project's folder")
    os.chdir(project)
    os.environ.setdefault("RAY_ADDRESS", "auto")
    os.execv(sys.executable, [sys.executable, "-P", "-m", "cgplab", *sys.argv[1:]])
