"""HTML for a cell's output, in two forms.

Jupyter strips styles, scripts and SVG from a notebook that it does not trust, which is any that
was downloaded or saved half-run. So the rich form starts hidden and the plain form shown, and
our own stylesheet swaps them. Where that is stripped, the plain form is what remains.
"""

import base64
import functools
import re
from importlib import resources
from typing import Any

from pooledu.drawing import palette, svg

COLOURS = ("GREY", "GREEN", "BLUE", "ORANGE", "RED", "PURPLE")
NO_MATHS = "tex2jax_ignore mathjax_ignore"  # a reader's $ is a dollar
INK_OF_AN_IMAGE = (
    f"svg{{color:{palette.INK};font-family:sans-serif}}"
    "@media(prefers-color-scheme:dark){svg{color:#e6e6e6}}"
)


def asset(name: str) -> str:
    return resources.files("pooledu.drawing").joinpath(name).read_text(encoding="utf-8")


@functools.cache
def stylesheet(*names: str) -> str:
    colours = "".join(f"--{name.lower()}:{getattr(palette, name)};" for name in COLOURS)
    sheets = "".join(asset(f"{name}.css") for name in ("notebook", *names))
    return f"<style>.pooledu-rich{{{colours}}}{sheets}{svg.RULES if names else ''}</style>"


def output(rich: str, plain: str, *stylesheets: str) -> str:
    return (
        f"<div>{stylesheet(*stylesheets)}"
        f"<div class='pooledu-rich {NO_MATHS}' style='display:none'>{rich}</div>"
        f"<div class='pooledu-plain {NO_MATHS}'>{plain}</div></div>"
    )


def display(shown: Any) -> None:
    """For `_ipython_display_`. Colab draws no widget that is sent as a cell's result."""
    from IPython.display import publish_display_data  # late, since a web page has no IPython

    publish_display_data(shown._repr_mimebundle_())


def with_images(html: str) -> str:
    """Each inline SVG as an image, which Jupyter lets through."""

    def image(found: re.Match[str]) -> str:
        attributes, body = found.groups()
        if "xmlns=" not in attributes:
            attributes += " xmlns='http://www.w3.org/2000/svg'"
        whole = f"<svg{attributes}><style>{INK_OF_AN_IMAGE}{svg.RULES}</style>{body}</svg>"
        [(_, label)] = re.findall(r"""aria-label=(["'])(.*?)\1""", attributes, re.DOTALL)
        data = base64.b64encode(whole.encode()).decode()
        return f'<img src="data:image/svg+xml;base64,{data}" alt="{label}">'

    return re.sub(r"<svg\b([^>]*)>(.*?)</svg>", image, html, flags=re.DOTALL)
