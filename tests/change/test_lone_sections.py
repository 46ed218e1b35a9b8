from syndscrapy.change.meaning import Rules, read_meaning
from syndscrapy.change.parts.boilerplate import Model

TEXT = "<p>The shade of this lamp is cut from linen, and sewn to its frame by hand.</p>"


class LastIsBoilerplate(Model):
    def measures(self, blocks):
        return type("Measures", (), {"of": staticmethod(lambda at: [at == len(blocks) - 1])})


def test_a_last_section_that_is_marked_up_like_the_others_is_content():
    model = LastIsBoilerplate({}, 0, [[0, 0.5, 0, 1]], 0.5)

    def is_boilerplate(last_class):
        body = "".join(f"<div class={name}>{TEXT}</div>" for name in ("part", "part", last_class))
        blocks = read_meaning(body.encode(), "text/html", "http://a.test/", "utf-8", Rules()).blocks
        return model.are_boilerplate(blocks, [len(blocks) - 1])

    assert not is_boilerplate("part") and is_boilerplate("bottom")
