"""What Explore's own links keep, and what the link to it holds."""

from tests.visit.student import Student

TRAINED = "explore?model=trained&task=signals&recipe=epochs:1&input=3"


def click(student, link):
    return student.send({"type": "open", "link": link, "clicked": True})


def test_a_link_in_the_prose_keeps_the_model_and_its_input_unless_it_names_one():
    student = click(Student(f"{TRAINED}&layer=1"), "explore?direction=why")
    assert student.link == f"{TRAINED}&direction=why" and not student.messages
    assert click(student, "explore?model=lenet&layer=2").link == "explore?layer=2"
    assert student.open(TRAINED).open("explore?direction=why").link == "explore?direction=why"


def test_share_keeps_an_enlarged_panel_until_a_click_leads_elsewhere():
    student = Student("explore?layer=1&cell=14,14,2").act("share", kind="edge", index=3, panel=2)
    assert student.link == "explore?layer=1&cell=14,14,2&panel=2"
    assert student.send({"type": "pin", "kind": "layer", "index": 3, "panel": 2}).link == "explore?layer=3"
