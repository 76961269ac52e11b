"""All that happens inside one run: genomes, variation, evaluation and the searches.

Only `cgpcore.plugin` is public.
"""

__version__ = "0.3.0"
