"""What `cgp-laws` does with a form or with groups."""

from cgpcore.runs.parts import Parts
from cgpcore.runs.search import Search
from cgpcore.runs.settings import Setting, Settings
from cgpcore.searches.forms.filling import GapFilling
from cgpcore.searches.forms.reading import read_template
from cgpcore.searches.forms.search import FormFit
from cgpcore.tasks.dataset import Dataset

FORM_SETTINGS = (
    Setting("form", "none", "A formula to fit as it is written, in which `?` is a part to be found.", form="text"),
    Setting("guess", "none", "Values of the form's constants to start from, as in `mu=530,s=10`.", form="text"),
    Setting("bounds", "none", "Limits of the form's constants, as in `s=0:,A=0:10`.", form="text"),
)


def wants_a_form(task: Dataset, settings: Settings) -> bool:
    """Groups of series with a time are trajectories of one system, and have no constants of their own."""
    has_groups = task.group is not None and task.time is None
    return has_groups or any(settings[each.name] != each.default for each in FORM_SETTINGS)


def start_form(task: Dataset, settings: Settings, seed: int, parts: Parts) -> Search:
    template = read_template(task, settings, parts)
    return (
        GapFilling(task, template, settings, seed, parts) if template.gaps else FormFit(task, template, settings, seed)
    )
