"""The pages show what the student saw, and nothing in them runs or is fetched."""

import pytest
from playwright.sync_api import sync_playwright

from memrl_edu.homework.feedback import markup
from tests.browser.lab import CHROMIUM
from tests.homework.classroom import DOUBLE, PIXEL, answered, own, page, type_in

RICH = r"""**Because** $a_1 < b_2$, and

$$\frac{\gamma}{1 - \gamma} \tag{2}$$

| n | error |
|---|------:|
| 1 | 0.25  |

![pasted](attachment:my%20plot.png) <img src="attachment:my plot.png" width="20">
"""
HOSTILE = r"""<script>document.title = "ran"</script> <img src="x.png" onerror="document.title = 'ran'">
![far](http://127.0.0.1:9/a.png) <iframe src="a.html"></iframe> <link rel="stylesheet" href="a.css">
<p style="background: url(b.png); position: fixed">styled</p> [link](javascript:alert(1)) $\href{a}{b}$
<meta http-equiv="refresh" content="0; url=a.html"> <svg><image href="c.png"/></svg> </div></details><!--
"""
PLOTS = """import matplotlib.pyplot as plt
for n in (1, 2):
    print("plot", n)
    plt.plot([0, n])
    plt.show()"""
DISPLAYS = "from IPython.display import HTML, Markdown, display\ndisplay(Markdown('*shown*'))\nHTML({!r})"


@pytest.mark.browser
@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_in_a_browser(graded, edition, tmp_path):
    rich = answered(edition, why=f"{RICH}\n![colab](data:image/png;base64,{PIXEL})")
    rich["cells"][-1]["attachments"] = {"my plot.png": {"image/png": PIXEL}}
    rich["cells"][-1:-1] = [
        own(PLOTS),
        own("{'last': 6 * 7}"),
        own("6 * 9;"),
        own(DISPLAYS.format("<kbd>k</kbd>")),
    ]
    hostile = answered(edition, why=HOSTILE)
    hostile["cells"].insert(-1, own(DISPLAYS.format(HOSTILE)))
    graded({"ann.ipynb": hostile, "bo.ipynb": rich})
    with sync_playwright() as playwright:
        # Without the page's own policy, so that it is the sanitiser that is tested.
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page(bypass_csp=True)
        requests = []
        tab.route("**/*", lambda route: (requests.append(route.request.url), route.abort()))
        for name in ("feedback/ann.html", "feedback/bo.html", "answers.html"):
            tab.set_content(page(tmp_path, name))
            assert tab.title().startswith("toy")
            assert (
                tab.locator("script, iframe, link, svg, [onerror], [href^=java], [style*=url]").count() == 0
            )
            if "ann" not in name:
                text, answer = (
                    tab.inner_text("body").rpartition("import matplotlib")[2],
                    tab.locator(".prose").last,
                )
                assert all(part in text for part in ("{'last': 42}", "plot 2"))
                assert not any(part in text for part in ("$", "|---", "54", "<IPython"))
                assert answer.locator("mfrac").bounding_box()["height"] > 25
                assert answer.locator("strong, td").all_inner_texts() == ["Because", "1", "0.25"]
                assert answer.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)") == [1, 1, 1]
                assert [tab.locator(f".output {tag}").count() for tag in ("img", "kbd")] == [2, 1]
        assert requests == []


def test_feedback_has_each_questions_text_the_adjustment_and_the_comment(graded, edition, tmp_path):
    graded({"ann.ipynb": answered(edition)})
    type_in(tmp_path / "out", "ann", why="4", adjustment="-1.5", comment="Mind *a<b*.\nSee $x$")
    graded({})
    feedback = page(tmp_path, "feedback/ann.html")
    for part in (
        "5.5 of 7",
        "instructor</td><td>-1.5",
        "<em>a&lt;b</em>.<br>",
        "<mi>x</mi>",
        "Write double <small>",
    ):
        assert part in feedback


def test_a_cell_that_cannot_run_here_shows_what_the_student_saved(graded, edition, tmp_path):
    notebook = answered(edition, double=f"import no_such_package as sns\nsns.lineplot()\n{DOUBLE}")
    notebook["cells"][3]["outputs"] = [{"output_type": "display_data", "data": {"image/png": f"{PIXEL}\n"}}]
    graded({"ann.ipynb": notebook})
    assert f'src="data:image/png;base64,{PIXEL}"' in page(tmp_path, "feedback/ann.html")


def test_an_equation_that_cannot_be_typeset_is_shown_as_typed():
    assert r"<code>$\frac{a&lt;b$</code>" in markup.markdown(r"$\frac{a<b$")


@pytest.mark.parametrize(
    "text", ["List<int> x", "a <list> of <set>", "n<width and L>8", "a <script> tag?\n\nYes"]
)
def test_angle_brackets_cut_no_answer(text):
    assert markup.markdown(f"{text} END").striptags().split() == f"{text} END".split()
