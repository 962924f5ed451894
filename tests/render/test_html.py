import base64
import io
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from glyphaudit.evidence.panels import Panel
from glyphaudit.render import gallery, html, plots


class Page(HTMLParser):
    def __init__(self, audit):
        super().__init__()
        self.elements, self.text = [], ""
        self.source = html.render(audit.report, audit.evidence)
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def assert_inert(self):
        assert not {tag for tag, _ in self.elements} & {"script", "iframe", "object", "a", "form", "i"}
        for _, attributes in self.elements:
            assert all(attributes.get(key, "data:").startswith("data:") for key in ("src", "href"))
            assert not any(key.startswith("on") for key in attributes)
        assert not re.search(r"url\(|@import", self.source)


def test_the_page_has_its_plots_and_samples_and_loads_nothing(sound, broken):
    for audit in (sound, broken):
        page = Page(audit)
        page.assert_inert()
        assert page.source == html.render(audit.report, audit.evidence)
        assert {"forest", "histogram", "panels"} <= {a.get("class") for _, a in page.elements}


def test_it_renders_without_the_evidence(sound):
    assert "<img" not in html.render(sound.report, None)


def test_text_from_files_stays_text(hostile):
    page = Page(hostile[0])
    page.assert_inert()
    assert hostile[1] in page.text
    assert not re.search("[\x1b\u202e]", page.source)


def test_pillow_reads_the_pictures_back():
    pixels = np.arange(15, dtype=np.uint8).reshape(3, 5) % 5
    for kind in ("input", "overlay"):
        data = base64.b64decode(gallery.picture(Panel("", kind, pixels)).partition(",")[2])
        assert np.array_equal(Image.open(io.BytesIO(data)), pixels)


@pytest.mark.parametrize("values", [[0.0], [0.0, 1e-20], [5.0, 5.0], [-1.0, 0.0, 1e-6, 1.0], [-1e308, 1e308]])
def test_a_histogram_counts_every_unit_within_its_frame(values):
    plot = plots.histogram(np.array(values), True)
    assert sum(int(bar.about.split()[0]) for bar in plot.bars) == len(values)
    assert all(0 <= bar.x < bar.x + bar.width <= 100 for bar in plot.bars)
    assert plot.axis.ticks
