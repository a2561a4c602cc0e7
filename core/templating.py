"""How every page's template is filled in."""

from jinja2 import Environment, StrictUndefined


def page_environment() -> Environment:
    """Users' text is escaped, and a name that the template lacks is an error."""
    return Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
