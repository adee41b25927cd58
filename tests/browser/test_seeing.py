"""Steps along the gradient run in a browser's Python too."""

from tests.lessons.test_guide_seeing import readout


def test_the_site_grows_a_picture_and_fools_lenet(site):
    lesson = site("seeing?step=5&present=1")
    lesson.page.keyboard.press("PageDown")
    lesson.expect("LeNet answers “3” (>99.9%)")
    site("explore?direction=why&method=fool&from=12:6").expect(readout(12, 2).splitlines()[0])
