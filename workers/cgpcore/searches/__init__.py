"""Every search. The driver reaches them through `cgpcore.catalogue` alone."""
